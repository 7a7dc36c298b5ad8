// Fourier transforms of many lines at once, in place in a block's shared memory.
//
// The forward transform leaves the modes in a scrambled order, from which the way back starts, so nothing is
// ever sorted. The way back is a forward transform too: it takes and gives complex conjugates.
#pragma once

#include <optional>

#include "kernels/device/butterfly.cuh"
#include "kernels/device/launch.cuh"

namespace lockstep {

/// Divides numbers below 2^20 faster than the GPU's integer division does.
class SmallDivisor {
public:
    LOCKSTEP_HD explicit SmallDivisor(int divisor) : reciprocal_(reciprocalOf(divisor)) {}
    [[nodiscard]] LOCKSTEP_HD int into(int number) const {
        return static_cast<int>((static_cast<float>(number) + 0.5F) * reciprocal_);
    }

private:
    LOCKSTEP_HD static float reciprocalOf(int divisor) {
#ifdef __CUDA_ARCH__
        return __fdividef(1, static_cast<float>(divisor));
#else
        return 1 / static_cast<float>(divisor);
#endif
    }

    float reciprocal_;
};

/// A length as a product of radices, one a pass. A radix of 1 is no pass.
struct Factors {
    static constexpr int kPasses = 4;
    static constexpr int kLargestRadix = 13;

    int length = 1;
    std::array<int, kPasses> radices{1, 1, 1, 1};

    /// The fewest and most even radices; none if there are no such.
    static std::optional<Factors> of(int length) {
        for (int fourth = 1; fourth <= kLargestRadix; ++fourth) {
            for (int third = 1; third <= kLargestRadix; ++third) {
                for (int first = 2; first <= kLargestRadix; ++first) {
                    const int second = length / (first * third * fourth);
                    if (first * second * third * fourth == length && second <= first) {
                        return Factors{length, {first, second, third, fourth}};
                    }
                }
            }
        }
        return std::nullopt;
    }

    /// Where the forward transform leaves `mode`: its digits are reversed. The length itself stays as it is.
    [[nodiscard]] LOCKSTEP_HD int placeOf(int mode) const {
        int place = 0;
        int rest = mode;
        LOCKSTEP_UNROLL
        for (int pass = 0; pass < kPasses; ++pass) {
            if (radices[pass] > 1) {
                const int upper = SmallDivisor(radices[pass]).into(rest);
                place = (place - upper) * radices[pass] + rest;
                rest = upper;
            }
        }
        return mode == length ? length : place;
    }
};

__device__ __forceinline__ Complex* sharedMemory() {
    return dynamicShared<Complex>();
}

/// Writes the `order` roots of unity to the room from `first` on.
__device__ __forceinline__ void tabulateRoots(int order, int first) {
    for (int power = static_cast<int>(threadIdx.x); power < order; power += static_cast<int>(blockDim.x)) {
        Complex& root = sharedMemory()[first + power];
        sincospif(static_cast<float>(-2 * power) / static_cast<float>(order), &root.imaginary, &root.real);
    }
}

/// Lines at the start of the room.
struct SharedLines {
    int count;
    int lineStride, stride;  ///< From one line to the next, and along a line.
    int roots, rootStride;   ///< Where the roots of unity for their length are.
};

/// One pass over all lines, each of which consists of `runs` independent runs by now.
template <int Radix>
__device__ __forceinline__ void transformPass(const SharedLines& lines, int length, int runs, bool forward) {
    const int butterflies = length / Radix;
    const int span = SmallDivisor(runs).into(butterflies);
    const SmallDivisor perLine(lines.count);
    const SmallDivisor perRun(span);
#pragma unroll 1
    for (int item = static_cast<int>(threadIdx.x); item < lines.count * butterflies;
         item += static_cast<int>(blockDim.x)) {
        const int index = perLine.into(item);
        const int run = perRun.into(index);
        const int offset = index - run * span;
        Complex* first = sharedMemory() + (item - index * lines.count) * lines.lineStride +
                         (run * span * Radix + offset) * lines.stride;
        std::array<Complex, Radix> values;
        const auto twiddleIf = [&](bool due) {
            if (due && span > 1) {
#pragma unroll
                for (int at = 1; at < Radix; ++at) {
                    values[at] =
                        values[at] * sharedMemory()[lines.roots + at * offset * runs * lines.rootStride];
                }
            }
        };
#pragma unroll
        for (int at = 0; at < Radix; ++at) {
            values[at] = first[at * span * lines.stride];
        }
        twiddleIf(!forward);
        values = butterfly<Radix>(values);
        twiddleIf(forward);
#pragma unroll
        for (int at = 0; at < Radix; ++at) {
            first[at * span * lines.stride] = values[at];
        }
    }
}

/// One copy serves all passes and axes, which spares the instruction cache.
template <int... Radices>
__device__ __noinline__ void transformPassAmong(int radix, SharedLines lines, int length, int runs,
                                                bool forward) {
    static_cast<void>(
        ((radix == Radices && (transformPass<Radices>(lines, length, runs, forward), true)) || ...));
}

/// The whole block must call it, and meets before and after.
__device__ __forceinline__ void transformLines(const SharedLines& lines, const Factors& factors,
                                               bool forward) {
    const auto& [first, second, third, fourth] = factors.radices;
    const std::array runs{1, first, first * second, first * second * third};
#pragma unroll
    for (int turn = 0; turn < Factors::kPasses; ++turn) {
        const int back = Factors::kPasses - 1 - turn;
        if (const int radix = forward ? factors.radices[turn] : factors.radices[back]; radix > 1) {
            __syncthreads();
            transformPassAmong<2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13>(
                radix, lines, factors.length, forward ? runs[turn] : runs[back], forward);
        }
    }
    __syncthreads();
}

}  // namespace lockstep
