#include <algorithm>

#include "kernels/device/gpu_sharing.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep::gpu {
namespace {

// Blocks are small so that they fit beside a running pair kernel, and few because each ends with a fence.
constexpr int kThreads = 128;
constexpr int kWordsInFlight = 4;
constexpr std::size_t kMostBlocksEach = 256, kMostBlocks = 512;
constexpr std::size_t kMostCopies = 16;

/// One copy for each row of the grid.
struct Copies {
    struct Row {
        SignalledCopy copy;
        unsigned wordBytes;  ///< The most for which both addresses are aligned.
        unsigned blocks;
    };
    Row rows[kMostCopies];
};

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
__device__ void signalOnceAllAreDone(const SignalledCopy& copy, unsigned blocks) {
    __syncthreads();
    if (threadIdx.x == 0) {
        __threadfence_system();
        if (atomicInc(copy.blocksDone, blocks - 1) == blocks - 1) {
            if (copy.twin != nullptr) {
                *static_cast<volatile std::uint64_t*>(copy.twin) = copy.value;
            }
            __threadfence_system();
            *static_cast<volatile std::uint64_t*>(copy.flag) = copy.value;
        }
    }
}

/// The last block to ask moves the playback on.
__device__ std::span<const std::byte> takeMessage(Playback& playback, unsigned blocks) {
    const unsigned index = playback.next;
    const std::span message =
        index < playback.count ? playback.messages[index] : std::span<const std::byte>();
    __syncthreads();
    if (threadIdx.x == 0 && atomicInc(&playback.blocksDone, blocks - 1) == blocks - 1) {
        playback.next = index + 1;
    }
    return message;
}

template <class Word>
__device__ void copyWords(const SignalledCopy& copy, unsigned blocks) {
    auto* to = reinterpret_cast<Word*>(copy.to);
    const auto* from = reinterpret_cast<const Word*>(copy.from);
    const std::size_t words = copy.bytes / sizeof(Word);
    const std::size_t thread = blockIdx.x * kThreads + threadIdx.x;
    const std::size_t threads = blocks * kThreads;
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
}

__global__ void __launch_bounds__(kThreads) copyAndSignal(const __grid_constant__ Copies copies) {
    awaitPredecessor();  // It has nothing to wait for, but this lets the next kernel start early.
    auto [copy, wordBytes, blocks] = copies.rows[blockIdx.y];
    if (blockIdx.x >= blocks) {
        return;
    }
    if (copy.playback != nullptr) {
        const std::span<const std::byte> message = takeMessage(*copy.playback, blocks);
        copy.from = message.data();
        copy.bytes = message.size() == copy.bytes ? copy.bytes : 0;
    }
    if (copy.announcedBy != nullptr) {
        acquireMessage(copy.announcedBy);
    }
    if (wordBytes == sizeof(uint4)) {
        copyWords<uint4>(copy, blocks);
    } else if (wordBytes == sizeof(unsigned)) {
        copyWords<unsigned>(copy, blocks);
    } else {
        copyWords<std::byte>(copy, blocks);
    }
    if (copy.flag != nullptr) {
        signalOnceAllAreDone(copy, blocks);
    }
}

Copies::Row rowFor(const SignalledCopy& copy, std::size_t mostBlocks) {
    const auto addresses =
        reinterpret_cast<std::uintptr_t>(copy.to) | reinterpret_cast<std::uintptr_t>(copy.from);
    const std::size_t wordBytes = addresses % sizeof(uint4) == 0
                                      ? sizeof(uint4)
                                      : (addresses % sizeof(unsigned) == 0 ? sizeof(unsigned) : 1);
    const std::size_t blocks = std::min(1 + copy.bytes / (wordBytes * kWordsInFlight * kThreads), mostBlocks);
    return {copy, static_cast<unsigned>(wordBytes), static_cast<unsigned>(blocks)};
}

}  // namespace

void queueCopies(std::span<const SignalledCopy> copies, const Stream& stream) {
    while (!copies.empty()) {
        const std::size_t count = std::min(copies.size(), kMostCopies);
        Copies batch{};
        dim3 grid(1, static_cast<unsigned>(count));
        for (std::size_t index = 0; index < count; ++index) {
            batch.rows[index] = rowFor(copies[index], std::min(kMostBlocksEach, kMostBlocks / count));
            grid.x = std::max(grid.x, batch.rows[index].blocks);
        }
        launchKernel(copyAndSignal, stream, {grid, kThreads}, batch);
        copies = copies.subspan(count);
    }
}

}  // namespace lockstep::gpu
