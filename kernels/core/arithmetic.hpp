// Scalar operations whose spelling differs between host and device.
//
// The build turns contraction off, so a fused multiply-add happens exactly where `std::fma` is written and
// a formula rounds alike in every kernel that uses it.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <type_traits>

#include "kernels/core/host_device.hpp"

namespace lockstep {

template <class T>
LOCKSTEP_HD constexpr T square(T x) {
    return x * x;
}

LOCKSTEP_HD constexpr int divideRoundingUp(int numerator, int denominator) {
    return (numerator + denominator - 1) / denominator;
}

/// `index` modulo `period`, in [0, period) for negative indices too.
LOCKSTEP_HD constexpr int wrapIndex(int index, int period) {
    const int remainder = index % period;
    return remainder < 0 ? remainder + period : remainder;
}

/// The first index below `count` whose `keyAt(index)` is at least `key`, or `count`. Keys must be sorted.
template <class KeyAt>
LOCKSTEP_HD int firstAtLeast(int key, int count, const KeyAt& keyAt) {
    int low = 0;
    int high = count;
    while (low < high) {
        const int middle = low + (high - low) / 2;
        if (keyAt(middle) < key) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

/// The conditional operator, as a function that packs of numbers can overload.
template <class T>
LOCKSTEP_HD T select(bool condition, T a, std::type_identity_t<T> b) {
    return condition ? a : b;
}

/// The minimum, in one instruction on either side.
LOCKSTEP_HD float lesser(float a, float b) {
#ifdef __CUDA_ARCH__
    return fminf(a, b);
#else
    return a < b ? a : b;
#endif
}

/// 1 / sqrt(x), to two units in the last place.
LOCKSTEP_HD float fastInverseSqrt(float x) {
#ifdef __CUDA_ARCH__
    float result = 0;
    asm("rsqrt.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x));
    return result;
#else
    return 1 / std::sqrt(x);
#endif
}

/// a / b, to two units in the last place.
LOCKSTEP_HD float fastQuotient(float a, float b) {
#ifdef __CUDA_ARCH__
    return __fdividef(a, b);
#else
    return a / b;
#endif
}

/// The nearest integer. Out of range the value is arbitrary, so callers guard the range.
LOCKSTEP_HD std::int32_t roundToInt32(float x) {
#ifdef __CUDA_ARCH__
    return __float2int_rn(x);
#else
    return static_cast<std::int32_t>(std::lrint(x));
#endif
}

LOCKSTEP_HD std::int64_t roundToInt64(float x) {
    return std::llrint(x);
}

/// Adds modulo 2^32, which gives the same sum in any order even when a partial sum overflows.
LOCKSTEP_HD std::int32_t addWrapping(std::int32_t a, std::int32_t b) {
    return static_cast<std::int32_t>(static_cast<std::uint32_t>(a) + static_cast<std::uint32_t>(b));
}

LOCKSTEP_HD std::int64_t addWrapping(std::int64_t a, std::int64_t b) {
    return static_cast<std::int64_t>(static_cast<std::uint64_t>(a) + static_cast<std::uint64_t>(b));
}

LOCKSTEP_HD void addAtomically(std::int64_t& target, std::int64_t value) {
#ifdef __CUDA_ARCH__
    atomicAdd(reinterpret_cast<unsigned long long*>(&target), static_cast<unsigned long long>(value));
#else
    __atomic_fetch_add(&target, value, __ATOMIC_RELAXED);
#endif
}

/// Adds one to `counter` and returns what it was.
LOCKSTEP_HD int takeNextAtomically(int& counter) {
#ifdef __CUDA_ARCH__
    // The lanes that share a counter take their numbers together.
    const unsigned team = __match_any_sync(__activemask(), reinterpret_cast<std::uintptr_t>(&counter));
    const int before = __popc(team & ((1U << threadIdx.x % warpSize) - 1));
    const int first = before == 0 ? atomicAdd(&counter, __popc(team)) : 0;
    return __shfl_sync(team, first, __ffs(static_cast<int>(team)) - 1) + before;
#else
    return __atomic_fetch_add(&counter, 1, __ATOMIC_RELAXED);
#endif
}

/// Sets `target` and returns what it was.
LOCKSTEP_HD int swapAtomically(int& target, int value) {
#ifdef __CUDA_ARCH__
    return atomicExch(&target, value);
#else
    return __atomic_exchange_n(&target, value, __ATOMIC_RELAXED);
#endif
}

LOCKSTEP_HD void raiseAtomically(std::uint64_t& target, std::uint64_t value) {
#ifdef __CUDA_ARCH__
    if (value > target) {
        atomicMax(reinterpret_cast<unsigned long long*>(&target), static_cast<unsigned long long>(value));
    }
#else
    std::uint64_t seen = __atomic_load_n(&target, __ATOMIC_RELAXED);
    while (value > seen &&
           !__atomic_compare_exchange_n(&target, &seen, value, true, __ATOMIC_RELAXED, __ATOMIC_RELAXED)) {
    }
#endif
}

/// The polynomial with the first `Degree + 1` of `coefficients`, constant term first.
template <int Degree, std::size_t Size, class Real>
LOCKSTEP_HD Real evaluatePolynomial(const std::array<float, Size>& coefficients, Real x) {
    using std::fma;
    static_assert(Degree < Size);
    Real value = coefficients[Degree];
    LOCKSTEP_UNROLL
    for (int power = Degree - 1; power >= 0; --power) {
        value = fma(value, x, coefficients[power]);
    }
    return value;
}

}  // namespace lockstep
