// The thresholds here are the fastest that were found on Hopper GPUs, for systems of 5,000 to a million
// atoms.
#include "kernels/tiles/tiling.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/tiles/tiles.hpp"

namespace lockstep {
namespace {

int ownMultiprocessors(const Tiling& tiling, const gpu::Capacity& device) {
    return std::max(device.multiprocessors / tiling.setting.ranksOnGpu, 1);
}

/// Long lanes have less overhead, and short ones keep all threads busy in a small tile.
int laneLengthFor(int rowsInBrick, int groupSize, double cutoff) {
    const double pairWork = rowsInBrick * std::pow(cutoff, 3);
    if (groupSize == 1 && rowsInBrick >= 500) {
        return 16;
    }
    return pairWork >= 200 ? 8 : pairWork >= 90 ? 6 : rowsInBrick >= 30 ? 4 : 2;
}

}  // namespace

Tiling chooseTiling(Tiling wanted, const gpu::Capacity& device, int groupSize, Region region, int rows) {
    const auto choose = [](int& choice, int value) { choice = choice > 0 ? choice : value; };
    const PairSetting& setting = wanted.setting;
    // A block's sixth is left for the other tasks' kernels, which run beside the pairs.
    choose(wanted.sharedBytes, device.sharedBytesPerBlock * 5 / 6 - TileMemory::kSpareBytes);

    // A small system waits for the mesh's chain of short kernels, which is faster on multiprocessors of its
    // own.
    const int multiprocessors = ownMultiprocessors(wanted, device);
    const bool isSmall = setting.hasMesh && !setting.hasHalo && rows <= 80 * multiprocessors;
    const bool isTiny = isSmall && rows <= 20 * multiprocessors;
    const int wave = divideRoundingUp(multiprocessors * (isTiny ? 5 : isSmall ? 8 : 10), 10);
    wanted.startsEarly = isTiny ? setting.hasBonded : rows <= 150 * multiprocessors;

    // A tile has several partners for each row. Bricks come in whole waves.
    constexpr int kImagesPerRow = 4;
    constexpr int kFewestRows = 8;
    const int mostRows =
        std::max(wanted.sharedBytes / TileMemory{groupSize}.forForces(kImagesPerRow, 0), kFewestRows);
    const int waves = std::max(divideRoundingUp(rows, mostRows * wave), 1);
    // An interior of one wave leaves some multiprocessors to the short kernels of a shared mesh and the
    // halo. It leaves more if it has so little work that the step waits for those.
    const bool isLight = rows * std::pow(setting.cutoff, 3) < 100 * wave;
    const int spared =
        setting.hasMesh && setting.hasHalo && setting.ranksOnGpu == 1 && region == Region::Interior
            ? wave / (isLight ? 4 : 11)
            : 0;
    const int bricks = rows <= mostRows * (wave - spared) ? wave - spared : waves * wave;
    choose(wanted.bricks, std::clamp(rows / kFewestRows, 1, bricks));

    // A row of the boundary has few entries.
    const int laneLength = laneLengthFor(rows / wanted.bricks, groupSize, setting.cutoff);
    choose(wanted.laneLength, region == Region::Interior ? laneLength : std::max(laneLength / 2, 2));

    // With a long cut-off, a whole mesh is too little work to be worth slowing the pairs for.
    const bool runsInTurn = isSmall || (setting.hasMesh && !setting.hasHalo && setting.cutoff >= 1);
    wanted.leavesRoom = groupSize == 1 ? waves > 1 || setting.hasMesh || setting.hasBonded : !runsInTurn;
    wanted.goesFirst = !setting.hasHalo && !(setting.hasMesh && wanted.leavesRoom && waves > 1);
    choose(wanted.threads, wanted.leavesRoom ? 512 : mostPairThreads(groupSize));
    return wanted;
}

int moreBricks(const Tiling& tiling, const gpu::Capacity& device, int rows) {
    constexpr int kFewestRows = 48;
    const int wave = ownMultiprocessors(tiling, device);
    const int more = divideRoundingUp(tiling.bricks + tiling.bricks / 12 + 1, wave) * wave;
    return rows / more >= kFewestRows ? more : tiling.bricks;
}

gpu::CacheSplit cacheSplitFor(const Tiling& tiling, const gpu::Capacity& device, int groupSize,
                              int tileBytes) {
    const int bytes = groupSize == 1 && tiling.leavesRoom ? 2 * tileBytes : tileBytes;
    if (device.needsAllShared(bytes)) {
        return tiling.leavesRoom ? gpu::CacheSplit::AllShared : gpu::CacheSplit::Even;
    }
    // The smallest systems gain more from a large cache than from kernels that run side by side.
    const bool isSmall = bytes <= device.sharedBytesPerBlock / (tiling.setting.hasMesh ? 6 : 3);
    return isSmall && !tiling.setting.hasHalo ? gpu::CacheSplit::ByKernel : gpu::CacheSplit::Even;
}

}  // namespace lockstep
