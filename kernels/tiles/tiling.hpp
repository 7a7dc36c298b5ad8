#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/runtime.hpp"

namespace lockstep {

/// What the choice of a tiling allows for.
struct PairSetting {
    double cutoff = 1;
    // What else runs on the rank's GPU during the pairs.
    bool hasMesh = false, hasBonded = false, hasHalo = false;
    int ranksOnGpu = 1;  ///< That compute pairs. Each gets tiles for its share of the multiprocessors.
};

/// How the pairs are dealt out to a GPU. It changes the speed, and never a result. Zero leaves a choice open.
struct Tiling {
    int bricks = 0;
    int sharedBytes = 0;  ///< The most that one tile may take.
    int threads = 0;      ///< Of a block of the pair kernel.
    int laneLength = 0;
    PairSetting setting;

    // These are always chosen.
    bool startsEarly = false;  ///< See `LaunchShape`.
    /// Whether the blocks leave registers for other kernels, or for a second tile that loads meanwhile.
    bool leavesRoom = false;
    /// Whether the tiles are as urgent as the mesh. They then start sooner, but hold the mesh up until their
    /// last wave.
    bool goesFirst = false;
};

/// No tile gets less.
constexpr int kLeastSharedBytes = 4 << 10;

/// The most threads that the pair kernel is compiled for.
constexpr int mostPairThreads(int groupSize) {
    return groupSize == 1 ? 768 : groupSize == 3 ? 640 : 512;
}

/// For each of its threads. Beside 512 threads with 88, a block of any other kernel of the step still fits.
constexpr int pairRegisters(int groupSize) {
    return groupSize == 1 ? 64 : groupSize == 3 ? 88 : 128;
}

/// Makes the choices that `wanted` leaves open, for about so many `rows`.
Tiling chooseTiling(Tiling wanted, const gpu::Capacity& device, int groupSize, Region region, int rows);

/// The next number to try when the bricks turn out too dense; the same once they have few rows.
int moreBricks(const Tiling& tiling, const gpu::Capacity& device, int rows);

/// The division of the cache that suits all of a rank's kernels, if its pair kernel takes `tileBytes`.
gpu::CacheSplit cacheSplitFor(const Tiling& tiling, const gpu::Capacity& device, int groupSize,
                              int tileBytes);

}  // namespace lockstep
