// What nvcc gives a .cu file, for an ordinary C++ compiler. Only what Lockstep's kernels use is here.
#pragma once

#include <cuda_runtime_api.h>

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <numeric>
#include <tuple>
#include <utility>
#include <vector>

#include "tests/simulator/blocks.hpp"
#include "tests/simulator/launches.hpp"

// One CPU thread runs all blocks in turn, so its own variables serve as a block's.
#undef __shared__
#define __shared__ thread_local
#undef __grid_constant__
#define __grid_constant__
#undef __maxnreg__
#define __maxnreg__(...)
#undef __launch_bounds__
#define __launch_bounds__(...)

using simulator::blockDim;
using simulator::blockIdx;
using simulator::gridDim;
using simulator::threadIdx;

// What the threads of a block and of a warp do together.

inline void __syncthreads() {
    simulator::awaitBlock();
}
inline void __syncwarp() {
    simulator::meetWarp(~0U, 0);
}

template <class T>
T __shfl_sync(unsigned mask, T value, unsigned lane) {
    std::uint64_t word = 0;
    std::memcpy(&word, &value, sizeof value);
    word = simulator::meetWarp(mask, word, lane).word;
    std::memcpy(&value, &word, sizeof value);
    return value;
}
template <class T>
T __shfl_xor_sync(unsigned mask, T value, unsigned bits) {
    return __shfl_sync(mask, value, threadIdx.x ^ bits);
}
template <class T>
T __shfl_up_sync(unsigned mask, T value, unsigned distance) {
    return __shfl_sync(mask, value,
                       threadIdx.x - (threadIdx.x % simulator::kLanes < distance ? 0 : distance));
}
inline unsigned __ballot_sync(unsigned mask, int yes) {
    return simulator::meetWarp(mask, yes).votes;
}
inline int __any_sync(unsigned mask, int yes) {
    return __ballot_sync(mask, yes) != 0;
}

// Memory. A thread is interrupted only where it waits for others, so plain arithmetic is atomic.

template <class T>
T atomicAdd(T* word, std::type_identity_t<T> term) {
    return std::exchange(*word, *word + term);
}
template <class T>
T atomicMax(T* word, std::type_identity_t<T> other) {
    return std::exchange(*word, T{std::max(*word, other)});
}
template <class T>
T atomicMin(T* word, std::type_identity_t<T> other) {
    return std::exchange(*word, T{std::min(*word, other)});
}
template <class T>
T atomicOr(T* word, std::type_identity_t<T> bits) {
    return std::exchange(*word, *word | bits);
}
inline unsigned atomicInc(unsigned* word, unsigned last) {
    return std::exchange(*word, *word >= last ? 0 : *word + 1);
}
template <class T>
T __ldg(const T* word) {
    return *word;
}
template <class T>
T __ldcs(const T* word) {
    return *word;
}
inline void __threadfence_system() {
    __sync_synchronize();
}
inline void __pipeline_memcpy_async(void* to, const void* from, std::size_t bytes) {
    std::copy_n(static_cast<const int*>(from), bytes / sizeof(int), static_cast<int*>(to));
}
inline void __pipeline_commit() {}
inline void __pipeline_wait_prior(int /*batches*/) {}
inline std::size_t __cvta_generic_to_shared(const void* address) {
    return static_cast<const std::byte*>(address) - simulator::dynamicShared();
}
inline void* __cvta_shared_to_generic(std::size_t offset) {
    return simulator::dynamicShared() + offset;
}

// Arithmetic.

template <class A, class B>
std::common_type_t<A, B> min(A a, B b) {
    return std::min<std::common_type_t<A, B>>(a, b);
}
template <class A, class B>
std::common_type_t<A, B> max(A a, B b) {
    return std::max<std::common_type_t<A, B>>(a, b);
}
inline int __popc(unsigned bits) {
    return std::popcount(bits);
}
inline int __ffs(int bits) {
    return __builtin_ffs(bits);
}
inline float __int_as_float(int bits) {
    return std::bit_cast<float>(bits);
}
inline int __float_as_int(float value) {
    return std::bit_cast<int>(value);
}
inline float __fdividef(float dividend, float divisor) {
    return dividend / divisor;
}
inline unsigned __umulhi(unsigned a, unsigned b) {
    return std::uint64_t{a} * b >> 32U;
}

// Launches.

template <class... Parameters, class... Arguments>
cudaError_t cudaLaunchKernelEx(const cudaLaunchConfig_t* shape, void (*kernel)(Parameters...),
                               const Arguments&... arguments) {
    const std::tuple<std::decay_t<Parameters>...> saved(arguments...);
    return simulator::launch(*shape, reinterpret_cast<const void*>(kernel),
                             [kernel, saved, shape = *shape](int gpu) {
                                 // Kernels may not read the heap, where `saved` is.
                                 const auto thread = [kernel, saved] { std::apply(kernel, saved); };
                                 simulator::runGrid(gpu, shape, std::cref(thread));
                             });
}

template <class... Parameters>
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, void (*kernel)(Parameters...)) {
    return cudaFuncGetAttributes(attributes, reinterpret_cast<const void*>(kernel));
}

template <class... Parameters>
cudaError_t cudaFuncSetAttribute(void (*kernel)(Parameters...), cudaFuncAttribute attribute, int value) {
    return cudaFuncSetAttribute(reinterpret_cast<const void*>(kernel), attribute, value);
}

namespace cub {

struct DeviceRadixSort {
    template <class Key, class Value>
    static cudaError_t SortPairs(void* scratch, std::size_t& bytes, const Key* keys, Key* sortedKeys,
                                 const Value* values, Value* sortedValues, int count, int firstBit,
                                 int endBit, cudaStream_t stream) {
        const std::size_t needed = 1 + count * (sizeof(Key) + sizeof(Value));
        if (scratch == nullptr) {
            bytes = needed;
            return cudaSuccess;
        }
        if (bytes < needed) {
            return cudaErrorInvalidValue;
        }
        return simulator::launch({dim3(), dim3(), 0, stream, nullptr, 0}, nullptr, [=](int /*gpu*/) {
            std::vector<int> order(count);
            std::iota(order.begin(), order.end(), 0);
            std::ranges::stable_sort(order, {}, [&](int index) {
                return std::uint64_t(keys[index]) % (std::uint64_t{1} << endBit) >> firstBit;
            });
            std::ranges::transform(order, sortedKeys, [&](int index) { return keys[index]; });
            std::ranges::transform(order, sortedValues, [&](int index) { return values[index]; });
        });
    }
};

}  // namespace cub
