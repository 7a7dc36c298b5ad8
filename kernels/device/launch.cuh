// The device half of launch.hpp, and the warp-level tools that hand-written kernels share.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

#include "kernels/device/launch.hpp"

namespace lockstep {

constexpr int kWarpSize = 32;
constexpr unsigned kWholeWarp = 0xffffffff;
constexpr int kBlockSize = 128;

/// Queues `kernel` on at least `threads` threads in blocks of `kBlockSize`, or on none.
template <class Kernel, class... Arguments>
void launchThreads(Kernel kernel, const Stream& stream, std::int64_t threads, const Arguments&... arguments) {
    if (threads > 0) {
        const auto blocks = static_cast<unsigned>((threads + kBlockSize - 1) / kBlockSize);
        kernel<<<blocks, kBlockSize, 0, stream.handle()>>>(arguments...);
        gpu::checkLaunch();
    }
}

__device__ __forceinline__ int globalThread() {
    return static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
}

/// The sum of `value` over each aligned run of `lanes` lanes. The whole warp must call it.
template <class T>
__device__ __forceinline__ T sumOverLanes(T value, int lanes) {
    for (int distance = lanes / 2; distance > 0; distance /= 2) {
        value += __shfl_xor_sync(kWholeWarp, value, distance);
    }
    return value;
}

/// Adds every lane's `sums` to `*total`. The whole warp must call it.
template <class Total>
__device__ __forceinline__ void addWarpSums(Total& sums, Total* total) {
    if constexpr (Total::kActive) {
#pragma unroll
        for (std::size_t index = 0; index < sums.values.size(); ++index) {
            // Most kernels add to few of the sums.
            if (__any_sync(kWholeWarp, sums.values[index] != 0) != 0) {
                const std::int64_t sum = sumOverLanes(sums.values[index], kWarpSize);
                if (threadIdx.x % kWarpSize == 0) {
                    addAtomically(total->values[index], sum);
                }
            }
        }
    }
}

template <class Work>
__global__ void __launch_bounds__(kBlockSize) forEachItem(int count, const __grid_constant__ Work work) {
    if (globalThread() < count) {
        work(globalThread());
    }
}

template <class Work, class Total>
__global__ void __launch_bounds__(kBlockSize)
    sumOverItems(int count, const __grid_constant__ Work work, Total* total) {
    Total sums{};
    if (globalThread() < count) {
        work(globalThread(), sums);
    }
    addWarpSums(sums, total);
}

template <class Work>
void launchOnGpu(const Stream& stream, int count, const Work& work) {
    launchThreads(forEachItem<Work>, stream, count, count, work);
}

template <class Work, class Total>
void launchSummingOnGpu(const Stream& stream, int count, const Work& work, Total* total) {
    if (total == nullptr) {
        launchThreads(sumOverItems<Work, NoSums>, stream, count, count, work, nullptr);
    } else {
        launchThreads(sumOverItems<Work, Total>, stream, count, count, work, total);
    }
}

}  // namespace lockstep
