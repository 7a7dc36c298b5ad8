#pragma once

#include "kernels/device/runtime.hpp"

namespace lockstep {

/// How the pairs are dealt out to a GPU. It changes the speed, and never a result. Zero leaves a choice open.
struct Tiling {
    int bricks = 0;
    int sharedBytes = 0;  ///< The most that one tile may take.
    int threads = 0;      ///< Of a block of the pair kernel.
    int laneLength = 0;
    bool runsBesideMesh = false;  ///< No choice, but a fact that the choices allow for.
};

/// No tile gets less.
constexpr int kLeastSharedBytes = 4 << 10;

/// The most threads that the pair kernel is compiled for.
constexpr int mostPairThreads(int groupSize) {
    return groupSize == 1 ? 1024 : groupSize == 3 ? 768 : 512;
}

/// Makes the choices that `wanted` leaves open, for about so many `rows`.
Tiling chooseTiling(Tiling wanted, const gpu::Capacity& device, int groupSize, int rows);

/// The next number to try when `bricks` turn out too dense; the same once they have few rows.
int moreBricks(int bricks, const gpu::Capacity& device, int rows);

}  // namespace lockstep
