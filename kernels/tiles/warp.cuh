// What the lanes of a warp do together, and a launch of whole blocks.
#pragma once

#include "kernels/device/launch.cuh"
#include "kernels/device/ptx.cuh"
#include "kernels/tiles/tiles.hpp"

namespace lockstep {

__device__ __forceinline__ int laneInWarp() {
    return static_cast<int>(threadIdx.x % kWarpSize);
}

__device__ __forceinline__ int warpInBlock() {
    return static_cast<int>(threadIdx.x / kWarpSize);
}

__device__ __forceinline__ int warpsInBlock() {
    return static_cast<int>(blockDim.x / kWarpSize);
}

/// Returns `value`, which all lanes share, in a way that the compiler cannot see through. It would otherwise
/// save a register by working the value out again in every turn of a loop.
template <class T>
__device__ __forceinline__ T keptInRegister(T value) {
    return __shfl_sync(kWholeWarp, value + laneInWarp(), 0);
}

/// The same for a pointer to shared memory.
template <class T>
__device__ __forceinline__ T* keptShared(T* pointer) {
    return static_cast<T*>(
        __cvta_shared_to_generic(keptInRegister(static_cast<unsigned>(__cvta_generic_to_shared(pointer)))));
}

/// How many lanes said yes: before this one, and in all.
struct Vote {
    int before, total;
};

__device__ __forceinline__ Vote voteOfWarp(bool yes) {
    const unsigned votes = __ballot_sync(kWholeWarp, yes ? 1 : 0);
    return {__popc(votes & ((1U << laneInWarp()) - 1)), __popc(votes)};
}

/// Appends the `item` of each lane for which it `isDue` to a queue in shared memory.
template <class Item>
__device__ __forceinline__ void appendToQueue(Item* queue, int& length, std::type_identity_t<Item> item,
                                              bool isDue) {
    const Vote vote = voteOfWarp(isDue);
    if (isDue) {
        queue[length + vote.before] = item;
    }
    length += vote.total;
}

/// Leaves in a queue only the items that are `wanted`, and returns their number.
template <class Item>
__device__ __forceinline__ int keepInQueue(Item* queue, int length, const auto& wanted) {
    int kept = 0;
#pragma unroll 1
    for (int first = 0; first < length; first += kWarpSize) {
        const Item item = queue[min(first + laneInWarp(), length - 1)];
        const bool isKept = wanted(item) && first + laneInWarp() < length;
        __syncwarp();
        appendToQueue(queue, kept, item, isKept);
        __syncwarp();
    }
    return kept;
}

template <class T>
__device__ __forceinline__ T largestOfWarp(T value) {
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
        value = max(value, __shfl_xor_sync(kWholeWarp, value, distance));
    }
    return value;
}

/// The bits that every lane has.
__device__ __forceinline__ unsigned commonBitsOfWarp(unsigned bits) {
    for (int distance = kWarpSize / 2; distance > 0; distance /= 2) {
        bits &= __shfl_xor_sync(kWholeWarp, bits, distance);
    }
    return bits;
}

/// The sum of `value` over this lane and those before it.
__device__ __forceinline__ float sumUpToLane(float value) {
    for (int distance = 1; distance < kWarpSize; distance *= 2) {
        const float before = __shfl_up_sync(kWholeWarp, value, distance);
        value += laneInWarp() >= distance ? before : 0;
    }
    return value;
}

// These add `count` to `counter` and return what it was. One thread may call them alone.
__device__ __forceinline__ int takeAtomically(int& counter, int count) {
    return atomicAdd(&counter, count);
}
__device__ __forceinline__ std::int64_t takeAtomically(std::int64_t& counter, int count) {
    return static_cast<std::int64_t>(atomicAdd(reinterpret_cast<unsigned long long*>(&counter), count));
}

/// `takeAtomically`, once for the whole warp.
template <class T>
__device__ __forceinline__ T takeForWarp(T& counter, int count) {
    return __shfl_sync(kWholeWarp, laneInWarp() == 0 && count > 0 ? takeAtomically(counter, count) : 0, 0);
}

/// Reads a word that will not be needed again soon, leaving the caches to the atoms.
__device__ __forceinline__ ListWord readOnce(const ListWord* word) {
    return {__ldcs(&word->bits)};
}

/// Queues `kernel`, or nothing if there are no blocks. It may take all the shared memory that a block can
/// have.
template <class... Parameters, class... Arguments>
void launchBlocks(void (*kernel)(Parameters...), const Stream& stream, LaunchShape shape,
                  const Arguments&... arguments) {
    if (shape.blocks.x == 0) {
        return;
    }
    if (shape.sharedBytes > 0) {
        const gpu::Capacity device = gpu::capacity();
        // Thread ranks share this limit, so all set the same.
        cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                             device.sharedBytesPerBlock - kMostStaticSharedBytes);
        shape.needsAllShared = device.needsAllShared(shape.sharedBytes);
    }
    launchKernel(kernel, stream, shape, arguments...);
}

}  // namespace lockstep
