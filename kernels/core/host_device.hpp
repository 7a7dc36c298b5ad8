// What lets one formula compile for the CPU and for the GPU.
#pragma once

#ifdef __CUDACC__
#define LOCKSTEP_HD __host__ __device__ __forceinline__
#define LOCKSTEP_HD_RARE LOCKSTEP_HD
#else
#define LOCKSTEP_HD [[gnu::always_inline]] inline
// For long formulas that few steps need: a call costs the CPU little, and many copies are slow to compile.
#define LOCKSTEP_HD_RARE [[gnu::noinline]] inline
#endif

// Arrays stay in registers only where every loop over them is unrolled.
#if defined(__CUDA_ARCH__)
#define LOCKSTEP_UNROLL _Pragma("unroll")
#elif defined(__CUDACC__)
#define LOCKSTEP_UNROLL
#else
#define LOCKSTEP_UNROLL _Pragma("GCC unroll 16")
#endif

// For a loop of unknown length that is inlined many times.
#ifdef __CUDA_ARCH__
#define LOCKSTEP_NO_UNROLL _Pragma("unroll 1")
#else
#define LOCKSTEP_NO_UNROLL
#endif

namespace lockstep {

/// Whether this build holds GPU kernels. Under `if constexpr`, a call to one needs no definition without.
constexpr bool kWithCuda = LOCKSTEP_WITH_CUDA;

}  // namespace lockstep
