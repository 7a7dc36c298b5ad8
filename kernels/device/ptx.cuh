// Single instructions of the GPU that the compiler does not choose by itself. Beside each stands what it does
// in C++, which is what the simulator of the tests runs.
#pragma once

#include <cuda_runtime.h>

#include <cstdint>

namespace lockstep::ptx {

/// Modulo 2^64. Left to itself, the compiler multiplies all 64 bits.
__device__ __forceinline__ std::uint64_t addProduct(std::uint64_t sum, int a, int b) {
#ifdef __CUDA_ARCH__
    asm("mad.wide.s32 %0, %1, %2, %0;" : "+l"(sum) : "r"(a), "r"(b));
#else
    sum += std::int64_t{a} * b;
#endif
    return sum;
}

/// Worked out once, however many addresses are derived from it.
template <int Factor>
__device__ __forceinline__ unsigned addMultiple(unsigned sum, int count) {
#ifdef __CUDA_ARCH__
    asm("mad.lo.u32 %0, %1, %2, %0;" : "+r"(sum) : "r"(count), "n"(Factor));
#else
    sum += count * Factor;
#endif
    return sum;
}

/// Atomically adds to the word at `address` of shared memory.
__device__ __forceinline__ void addToShared(unsigned address, unsigned term) {
#ifdef __CUDA_ARCH__
    asm volatile("red.shared.add.u32 [%0], %1;" ::"r"(address), "r"(term));
#else
    atomicAdd(static_cast<unsigned*>(__cvta_shared_to_generic(address)), term);
#endif
}

/// Has the cache line at `address` brought to the L2 cache.
__device__ __forceinline__ void prefetch([[maybe_unused]] const void* address) {
#ifdef __CUDA_ARCH__
    asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

}  // namespace lockstep::ptx
