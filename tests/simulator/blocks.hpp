// Runs a kernel's threads on one CPU thread, each until it must wait for others.
#pragma once

#include <cuda_runtime_api.h>

#include <cstddef>
#include <cstdint>
#include <functional>

namespace simulator {

constexpr unsigned kLanes = 32;
constexpr unsigned kMostThreads = 1024;

/// Of the thread that is running.
inline uint3 threadIdx, blockIdx;
inline dim3 blockDim, gridDim;

/// Runs `thread` for every thread of the grid. Blocks, warps and lanes each take their turns forwards or
/// backwards, by chance, so that a missing barrier shows.
void runGrid(int gpu, const cudaLaunchConfig_t& shape, const std::function<void()>& thread);

struct WarpResult {
    std::uint64_t word;  ///< Of the lane that was asked for.
    unsigned votes;      ///< A bit for each lane whose word is not 0.
};

/// Offers `word`, and waits for all lanes of the warp that have not ended.
WarpResult meetWarp(unsigned mask, std::uint64_t word, unsigned lane = 0);

/// Waits for all threads of the block that have not ended.
void awaitBlock();

std::byte* dynamicShared();

}  // namespace simulator
