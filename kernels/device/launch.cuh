// The device half of launch.hpp, and the warp-level tools that hand-written kernels share.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>
#include <unordered_map>
#include <utility>

#include "kernels/device/chain.hpp"
#include "kernels/device/launch.hpp"

// Before CUDA 12.4, only a kernel's threads could bound its registers.
#if CUDART_VERSION >= 12040
#define LOCKSTEP_MOST_REGISTERS(registers, threads) __maxnreg__(registers)
#else
#define LOCKSTEP_MOST_REGISTERS(registers, threads) __launch_bounds__(threads, 1)
#endif

namespace lockstep {

constexpr int kWarpSize = 32;
constexpr unsigned kWholeWarp = 0xffffffff;
constexpr int kBlockSize = 128;

struct LaunchShape {
    dim3 blocks;
    int threads = kBlockSize;
    std::size_t sharedBytes = 0;
    /// Starts the kernel while the one before it in the stream still runs. That hides the gap between short
    /// kernels, but its waiting blocks take room from other streams.
    bool startsEarly = false;
    bool needsAllShared = false;  ///< See `gpu::Capacity`.
};

/// Queues `kernel`. If it starts early, every thread must call `awaitPredecessor` before it touches what the
/// kernel before it does.
template <class... Parameters, class... Arguments>
void launchKernel(void (*kernel)(Parameters...), const Stream& stream, const LaunchShape& shape,
                  const Arguments&... arguments) {
    // All kernels are compiled alike, and only those for sm_90 or later can wait.
    thread_local const bool kCanWait = [&] {
        cudaFuncAttributes attributes{};
        return cudaFuncGetAttributes(&attributes, kernel) == cudaSuccess && attributes.ptxVersion >= 90 &&
               CUDART_VERSION >= 12030;
    }();
    thread_local std::unordered_map<void (*)(Parameters...), gpu::CacheSplit> askedFor;
    const gpu::CacheSplit split = shape.needsAllShared ? gpu::CacheSplit::AllShared : gpu::cacheSplit;
    if (const auto [last, isNew] = askedFor.try_emplace(kernel, split);
        isNew || std::exchange(last->second, split) != split) {
        cudaFuncSetAttribute(kernel, cudaFuncAttributePreferredSharedMemoryCarveout, static_cast<int>(split));
    }
    cudaLaunchAttribute early{};
    early.id = cudaLaunchAttributeProgrammaticStreamSerialization;
    early.val.programmaticStreamSerializationAllowed = 1;
    const cudaLaunchConfig_t configuration{shape.blocks,
                                           dim3(shape.threads),
                                           shape.sharedBytes,
                                           stream.handle(),
                                           &early,
                                           kCanWait && shape.startsEarly ? 1U : 0U};
    cudaLaunchKernelEx(&configuration, kernel, arguments...);
    gpu::checkLaunch();
}

/// Queues `kernel` on at least `threads` threads in blocks of `kBlockSize`, or on none.
template <class Kernel, class... Arguments>
void launchThreads(Kernel kernel, const Stream& stream, std::int64_t threads, const Arguments&... arguments) {
    if (threads > 0) {
        const auto blocks = static_cast<unsigned>((threads + kBlockSize - 1) / kBlockSize);
        launchKernel(kernel, stream, {dim3(blocks)}, arguments...);
    }
}

/// Where the block's `LaunchShape::sharedBytes` start.
template <class T>
__device__ __forceinline__ T* dynamicShared() {
    extern __shared__ float4 dynamicSharedWords[];
    return reinterpret_cast<T*>(dynamicSharedWords);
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

/// The sum of `value` over the whole warp, modulo 2^64.
__device__ __forceinline__ std::int64_t sumOverWarp(std::int64_t value) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 800
    // The hardware adds 32 bits, so each part leaves room for its carries.
    constexpr unsigned kPartBits = 22;
    std::uint64_t sum = 0;
#pragma unroll
    for (unsigned shift = 0; shift < 64; shift += kPartBits) {
        const auto part =
            static_cast<unsigned>(static_cast<std::uint64_t>(value) >> shift) % (1U << kPartBits);
        sum += std::uint64_t{__reduce_add_sync(kWholeWarp, part)} << shift;
    }
    return static_cast<std::int64_t>(sum);
#else
    return sumOverLanes(value, kWarpSize);
#endif
}

/// Adds every lane's `sums` to `*total`. The whole warp must call it.
template <class Total>
__device__ __forceinline__ void addWarpSums(Total& sums, Total* total) {
    if constexpr (Total::kActive) {
        // All warps add to the same few words, so each lane takes one sum and they add them together.
        const unsigned lane = threadIdx.x % kWarpSize;
        std::int64_t own = 0;
#pragma unroll
        for (std::size_t index = 0; index < sums.values.size(); ++index) {
            // Most kernels add to few of the sums.
            if (__any_sync(kWholeWarp, sums.values[index] != 0) != 0) {
                const std::int64_t sum = sumOverWarp(sums.values[index]);
                own = lane == index % kWarpSize ? sum : own;
            }
            if (index % kWarpSize == kWarpSize - 1 || index + 1 == sums.values.size()) {
                if (own != 0) {
                    addAtomically(total->values[index - index % kWarpSize + lane], own);
                }
                own = 0;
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

/// A `Work` may cap its registers by asking for room for so many blocks at once; 0 sets no bound.
template <class Work>
constexpr int residentBlocksOf() {
    if constexpr (requires { Work::kResidentBlocks; }) {
        return Work::kResidentBlocks;
    } else {
        return 0;
    }
}

template <class Work, class Total>
__global__ void __launch_bounds__(kBlockSize, residentBlocksOf<Work>())
    sumOverItems(int count, const __grid_constant__ Work work, Total* total) {
    Total sums{};
    if (globalThread() < count) {
        work(globalThread(), sums);
    }
    addWarpSums(sums, total);
}

/// A `Work` that calls `awaitPredecessor` may declare `kStartsEarly`.
template <class Kernel, class Work, class... Arguments>
void launchItems(Kernel kernel, const Stream& stream, int count, const Work& work, Arguments... arguments) {
    constexpr bool kStartsEarly = requires { requires Work::kStartsEarly; };
    if (count > 0) {
        // A single warp finds room beside any other kernel.
        const int threads = count <= kWarpSize ? kWarpSize : kBlockSize;
        const LaunchShape shape{dim3(divideRoundingUp(count, threads)), threads, 0, kStartsEarly};
        launchKernel(kernel, stream, shape, count, work, arguments...);
    }
}

template <class Work>
void launchOnGpu(const Stream& stream, int count, const Work& work) {
    launchItems(forEachItem<Work>, stream, count, work);
}

template <class Work, class Total>
void launchSummingOnGpu(const Stream& stream, int count, const Work& work, Total* total) {
    if (total == nullptr) {
        launchItems(sumOverItems<Work, NoSums>, stream, count, work, nullptr);
    } else {
        launchItems(sumOverItems<Work, Total>, stream, count, work, total);
    }
}

}  // namespace lockstep
