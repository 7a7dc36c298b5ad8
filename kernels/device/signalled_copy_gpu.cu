#include <cuda_runtime.h>

#include <algorithm>

#include "kernels/device/gpu_sharing.hpp"

namespace lockstep::gpu {
namespace {

// Blocks are small so that they fit beside a running pair kernel, and few because each ends with a fence.
constexpr int kThreads = 128;
constexpr int kWordsInFlight = 4;
constexpr std::size_t kMostBlocks = 256;

/// Pairs with the fence in the sender's `signalOnceAllAreDone`. The flag is already raised, so nothing spins.
__device__ void acquireMessage(const std::uint64_t* flag) {
    if (threadIdx.x == 0) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 700
        asm volatile("{ .reg .u64 seen; ld.acquire.sys.u64 seen, [%0]; }" ::"l"(flag) : "memory");
#else
        static_cast<void>(*static_cast<const volatile std::uint64_t*>(flag) + 0);
        __threadfence_system();
#endif
    }
    __syncthreads();
}

/// The last block to finish raises the flag.
__device__ void signalOnceAllAreDone(const SignalledCopy& copy) {
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence_system();
        if (atomicInc(copy.blocksDone, gridDim.x - 1) == gridDim.x - 1) {
            __threadfence_system();
            *static_cast<volatile std::uint64_t*>(copy.flag) = copy.value;
        }
    }
}

template <class Word>
__global__ void __launch_bounds__(kThreads) copyAndSignal(const SignalledCopy copy) {
    if (copy.announcedBy != nullptr) {
        acquireMessage(copy.announcedBy);
    }
    auto* to = reinterpret_cast<Word*>(copy.to);
    const auto* from = reinterpret_cast<const Word*>(copy.from);
    const std::size_t words = copy.bytes / sizeof(Word);
    const std::size_t thread = blockIdx.x * kThreads + threadIdx.x;
    const std::size_t threads = gridDim.x * kThreads;
    for (std::size_t first = thread; first < words; first += kWordsInFlight * threads) {
        Word loaded[kWordsInFlight];
#pragma unroll
        for (int word = 0; word < kWordsInFlight; ++word) {
            if (first + word * threads < words) {
                loaded[word] = from[first + word * threads];
            }
        }
#pragma unroll
        for (int word = 0; word < kWordsInFlight; ++word) {
            if (first + word * threads < words) {
                to[first + word * threads] = loaded[word];
            }
        }
    }
    if (const std::size_t leftOver = words * sizeof(Word) + thread; leftOver < copy.bytes) {
        copy.to[leftOver] = copy.from[leftOver];
    }
    if (copy.flag != nullptr) {
        signalOnceAllAreDone(copy);
    }
}

/// Returns false if the addresses are not aligned for `Word`.
template <class Word>
bool launchWith(const SignalledCopy& copy, const Stream& stream) {
    const auto addresses =
        reinterpret_cast<std::uintptr_t>(copy.to) | reinterpret_cast<std::uintptr_t>(copy.from);
    if (addresses % sizeof(Word) != 0) {
        return false;
    }
    const std::size_t blocks =
        std::min(1 + copy.bytes / (sizeof(Word) * kWordsInFlight * kThreads), kMostBlocks);
    copyAndSignal<Word><<<static_cast<unsigned>(blocks), kThreads, 0, stream.handle()>>>(copy);
    checkLaunch();
    return true;
}

}  // namespace

void queueCopy(const SignalledCopy& copy, const Stream& stream) {
    if (!launchWith<uint4>(copy, stream) && !launchWith<unsigned>(copy, stream)) {
        launchWith<std::byte>(copy, stream);
    }
}

}  // namespace lockstep::gpu
