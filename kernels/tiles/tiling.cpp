#include "kernels/tiles/tiling.hpp"

#include <algorithm>

#include "kernels/tiles/tiles.hpp"

namespace lockstep {

Tiling chooseTiling(Tiling wanted, const gpu::Capacity& device, int groupSize, int rows) {
    const auto choose = [](int& choice, int value) { choice = choice > 0 ? choice : value; };
    // A block's sixth is left for the other tasks' kernels, which run beside the pairs.
    choose(wanted.sharedBytes, device.sharedBytesPerBlock * 5 / 6 - TileMemory::kSpareBytes);

    // A small system waits for the mesh's chain of short kernels, which is faster on multiprocessors of its
    // own.
    constexpr int kMostRowsToMakeWay = 80;
    const bool makesWay = wanted.runsBesideMesh && rows <= kMostRowsToMakeWay * device.multiprocessors;
    const int wave = makesWay ? divideRoundingUp(2 * device.multiprocessors, 3) : device.multiprocessors;

    // A tile has several partners for each row. Bricks come in whole waves.
    constexpr int kImagesPerRow = 4;
    constexpr int kFewestRows = 8;
    const int mostRows =
        std::max(wanted.sharedBytes / TileMemory{groupSize}.forForces(kImagesPerRow, 0), kFewestRows);
    const int waves = std::max(divideRoundingUp(rows, mostRows * wave), 1);
    choose(wanted.bricks, std::clamp(rows / kFewestRows, 1, waves * wave));

    // Long lanes have less overhead, and short ones keep all threads busy in a small tile.
    const int rowsInBrick = rows / wanted.bricks;
    choose(wanted.laneLength, rowsInBrick >= 500 && groupSize == 1 ? 16
                              : rowsInBrick >= 120                 ? 8
                              : rowsInBrick >= 30                  ? 4
                                                                   : 2);
    // Fewer threads leave registers for the mesh, or for a second tile, which computes while the first loads.
    const bool sharesRegisters = (wanted.runsBesideMesh && !makesWay) || (groupSize == 1 && waves > 1);
    choose(wanted.threads, sharesRegisters ? 512 : mostPairThreads(groupSize));
    return wanted;
}

int moreBricks(int bricks, const gpu::Capacity& device, int rows) {
    constexpr int kFewestRows = 48;
    const int more =
        divideRoundingUp(bricks + bricks / 12 + 1, device.multiprocessors) * device.multiprocessors;
    return rows / more >= kFewestRows ? more : bricks;
}

}  // namespace lockstep
