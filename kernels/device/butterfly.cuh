// Fourier transforms short enough to be done in one thread's registers.
#pragma once

#include <array>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/complex.hpp"
#include "kernels/core/units.hpp"

namespace lockstep {

__device__ __forceinline__ Complex multiplyAdd(Complex a, float factor, Complex b) {
    return {std::fma(a.real, factor, b.real), std::fma(a.imaginary, factor, b.imaginary)};
}

__device__ __forceinline__ Complex timesMinusI(Complex a) {
    return {a.imaginary, -a.real};
}

/// exp(-2 pi i power / order), by its series, so that it can be a compile-time constant.
constexpr Complex rootOfUnity(int power, int order) {
    const double angle = -2 * kPi * (2 * power > order ? power - order : power) / order;
    std::array<double, 2> sums{};
    double term = 1;
    for (int degree = 0; degree < 30; ++degree) {
        sums[degree % 2] += degree % 4 < 2 ? term : -term;
        term *= angle / (degree + 1);
    }
    return {static_cast<float>(sums[0]), static_cast<float>(sums[1])};
}

template <int Size>
constexpr std::array<Complex, Size> rootsOfUnity() {
    std::array<Complex, Size> roots{};
    for (int power = 0; power < Size; ++power) {
        roots[power] = rootOfUnity(power, Size);
    }
    return roots;
}

/// Of an odd prime size: mirrored inputs share their cosines and their sines.
template <int Size>
__device__ __forceinline__ std::array<Complex, Size> primeButterfly(const std::array<Complex, Size>& in) {
    constexpr std::array<Complex, Size> kRoots = rootsOfUnity<Size>();
    std::array<Complex, Size> out{in[0]};
#pragma unroll
    for (int mode = 1; mode <= Size / 2; ++mode) {
        out[0] = out[0] + (in[mode] + in[Size - mode]);
        Complex even = in[0];
        Complex odd;
#pragma unroll
        for (int at = 1; at <= Size / 2; ++at) {
            even = multiplyAdd(in[at] + in[Size - at], kRoots[mode * at % Size].real, even);
            odd = multiplyAdd(in[at] - in[Size - at], kRoots[mode * at % Size].imaginary, odd);
        }
        out[mode] = even - timesMinusI(odd);
        out[Size - mode] = even + timesMinusI(odd);
    }
    return out;
}

/// The forward transform of a few values, split as Cooley and Tukey (1965) do.
template <int Size>
__device__ __forceinline__ std::array<Complex, Size> butterfly(const std::array<Complex, Size>& in) {
    constexpr int kOuter = Size % 2 == 0 ? 2 : (Size % 3 == 0 ? 3 : Size);
    constexpr int kInner = Size / kOuter;
    if constexpr (Size == 1) {
        return in;
    } else if constexpr (Size == 2) {
        return {in[0] + in[1], in[0] - in[1]};
    } else if constexpr (kInner == 1) {
        return primeButterfly<Size>(in);
    } else {
        constexpr std::array<Complex, Size> kRoots = rootsOfUnity<Size>();
        std::array<std::array<Complex, kInner>, kOuter> parts;
#pragma unroll
        for (int part = 0; part < kOuter; ++part) {
#pragma unroll
            for (int at = 0; at < kInner; ++at) {
                parts[part][at] = in[at * kOuter + part];
            }
            parts[part] = butterfly<kInner>(parts[part]);
        }
        std::array<Complex, Size> out;
#pragma unroll
        for (int mode = 0; mode < kInner; ++mode) {
            std::array<Complex, kOuter> across;
#pragma unroll
            for (int part = 0; part < kOuter; ++part) {
                const int power = mode * part;
                const Complex value = parts[part][mode];
                across[part] =
                    power == 0 ? value : (4 * power == Size ? timesMinusI(value) : value * kRoots[power]);
            }
            across = butterfly<kOuter>(across);
#pragma unroll
            for (int part = 0; part < kOuter; ++part) {
                out[mode + part * kInner] = across[part];
            }
        }
        return out;
    }
}

}  // namespace lockstep
