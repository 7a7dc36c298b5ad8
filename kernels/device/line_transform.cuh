// Fourier transforms of many lines at once, in a block's shared memory.
//
// The forward transform leaves the modes in a scrambled order, from which the way back starts, so nothing is
// ever sorted. The way back is a forward transform too: it takes and gives complex conjugates.
//
// A short transform is bound by the length of one thread's chain of instructions. So the host works out all
// that it can, and the first and last passes go straight to and from the caller's memory.
#pragma once

#include <optional>

#include "kernels/device/butterfly.cuh"
#include "kernels/device/launch.cuh"

namespace lockstep {

/// Divides with one multiplication. The number times the divisor must be below 2^31.
class SmallDivisor {
public:
    struct Result {
        int quotient, remainder;
    };

    SmallDivisor() : SmallDivisor(1) {}
    explicit SmallDivisor(int divisor)
        : divisor_(divisor), reciprocal_(((1U << 31U) - 1) / static_cast<unsigned>(divisor) + 1) {}

    [[nodiscard]] LOCKSTEP_HD int value() const { return divisor_; }
    [[nodiscard]] __device__ Result divide(int number) const {
        const auto quotient = static_cast<int>(__umulhi(2 * number, reciprocal_));
        return {quotient, number - quotient * divisor_};
    }

private:
    int divisor_;
    unsigned reciprocal_;
};

/// Shares out `visit(index)` for the indices below `count` among the block's threads.
__device__ __forceinline__ void forEachInBlock(int count, const auto& visit) {
#pragma unroll 1
    for (int index = static_cast<int>(threadIdx.x); index < count; index += static_cast<int>(blockDim.x)) {
        visit(index);
    }
}

/// The same for `visit(row, column)`. Neighbouring threads take neighbouring columns.
__device__ __forceinline__ void forEachCell(int rows, const SmallDivisor& columns, const auto& visit) {
    forEachInBlock(rows * columns.value(), [&](int cell) {
        const auto [row, column] = columns.divide(cell);
        visit(row, column);
    });
}

/// One pass over a line, which by then consists of independent `runs`. A radix of 1 only moves the values.
struct LinePass {
    int radix = 1;
    int runs = 1;
    SmallDivisor
        span;  ///< From one input of a butterfly to the next, which is also the butterflies of a run.
};

/// A length as a product of radices, one a pass.
struct Factors {
    static constexpr int kLargestRadix = 13, kLargestUsualRadix = 8, kLargestMiddleRadix = 7;

    int length = 1;
    /// In the order of the forward transform. The two in the middle serve only long lines.
    std::array<LinePass, 4> passes;

    /// The fewest and most even radices; none if there are no such.
    static std::optional<Factors> of(int length) {
        for (int third = 1; third <= kLargestMiddleRadix; ++third) {
            for (int second = third; second <= kLargestMiddleRadix; ++second) {
                for (int first = 2; first <= kLargestRadix; ++first) {
                    const int last = length / (first * second * third);
                    if (first * second * third * last == length && last <= first) {
                        return withRadices(length, {first, second, third, last});
                    }
                }
            }
        }
        return std::nullopt;
    }

    /// A kernel that knows only such lengths stays under 64 kB. Code beyond that is not fetched ahead, which
    /// nearly doubles the time of a short kernel.
    [[nodiscard]] bool isUsual() const {
        return passes[0].radix <= kLargestUsualRadix && passes[1].radix == 1 && passes[3].radix > 1;
    }

    /// Where the forward transform leaves `mode`: its digits are reversed. The length itself stays as it is.
    [[nodiscard]] int placeOf(int mode) const {
        int place = 0;
        for (const LinePass& pass : passes) {
            place += mode / pass.runs % pass.radix * pass.span.value();
        }
        return mode == length ? length : place;
    }

private:
    static Factors withRadices(int length, std::array<int, 4> radices) {
        Factors factors{length, {}};
        int runs = 1;
        for (std::size_t pass = 0; pass < radices.size(); runs *= radices[pass++]) {
            factors.passes[pass] = {radices[pass], runs, SmallDivisor(length / runs / radices[pass])};
        }
        return factors;
    }
};

enum class PassKind { Outer, Middle, Inner };

/// Lines in shared memory. The whole block must call each transform, and meet before and after it. `Usual`
/// leaves out the code for lengths that are not.
template <bool Usual = false>
struct SharedLines {
    Complex* values;
    const Complex* roots;    ///< Of unity, for their length.
    int lineStride, stride;  ///< From one line to the next, and along a line.
    SmallDivisor room;       ///< The most lines that a block has.
    int count;

    __device__ Complex& operator()(int place, int line) const {
        return values[line * lineStride + place * stride];
    }

    /// Takes the values from `source(place, line)`, and assigns the modes to `sink(place, line)`. Either may
    /// be this object. With `AlongLines`, neighbouring threads ask the source for neighbouring places of one
    /// line, and otherwise for the same place of neighbouring lines.
    template <bool AlongLines = false>
    __device__ __forceinline__ void forward(const Factors& factors, const auto& source,
                                            const auto& sink) const {
        run<PassKind::Outer, true, AlongLines>(factors.passes[0], source, *this);
        runMiddle<true>(factors);
        __syncthreads();
        run<PassKind::Inner, true>(factors.passes[3], *this, sink);
    }

    /// The way back, where `AlongLines` is about the sink. Each thread starts with the modes that it ended
    /// `forward` with, so the block need not meet between the two.
    template <bool AlongLines = false>
    __device__ __forceinline__ void backward(const Factors& factors, const auto& source,
                                             const auto& sink) const {
        run<PassKind::Inner, false>(factors.passes[3], source, *this);
        runMiddle<false>(factors);
        __syncthreads();
        run<PassKind::Outer, false, AlongLines>(factors.passes[0], *this, sink);
    }

private:
    template <bool Forward>
    __device__ __forceinline__ void runMiddle(const Factors& factors) const {
#pragma unroll 1
        for (int turn = 0; turn < 2 && !Usual && factors.passes[1].radix > 1; ++turn) {
            if (const LinePass& pass = factors.passes[Forward ? 1 + turn : 2 - turn]; pass.radix > 1) {
                __syncthreads();
                run<PassKind::Middle, Forward>(pass, *this, *this);
            }
        }
    }

    template <PassKind Kind, bool Forward, bool AlongLines = false, int Radix = Usual ? 2 : 1>
    __device__ __forceinline__ void run(const LinePass& pass, const auto& source, const auto& sink) const {
        constexpr int kLargest = Kind == PassKind::Middle ? Factors::kLargestMiddleRadix
                                 : Usual                  ? Factors::kLargestUsualRadix
                                                          : Factors::kLargestRadix;
        if (pass.radix != Radix) {
            if constexpr (Radix < kLargest) {
                run<Kind, Forward, AlongLines, Radix + 1>(pass, source, sink);
            }
        } else if constexpr (AlongLines) {
            forEachCell(count, pass.span, [&](int line, int index) {
                runButterfly<Kind, Forward, Radix>(pass, index, line, source, sink);
            });
        } else {
            forEachCell(pass.runs * pass.span.value(), room, [&](int index, int line) {
                if (line < count) {
                    runButterfly<Kind, Forward, Radix>(pass, index, line, source, sink);
                }
            });
        }
    }

    template <PassKind Kind, bool Forward, int Radix>
    __device__ __forceinline__ void runButterfly(const LinePass& pass, int index, int line,
                                                 const auto& source, const auto& sink) const {
        const int span = Kind == PassKind::Inner ? 1 : pass.span.value();
        const auto [run, offset] = Kind == PassKind::Middle  ? pass.span.divide(index)
                                   : Kind == PassKind::Outer ? SmallDivisor::Result{0, index}
                                                             : SmallDivisor::Result{index, 0};
        const int first = run * span * Radix + offset;
        const int power = Kind == PassKind::Outer ? offset : offset * pass.runs;
        std::array<Complex, Radix> terms;
        const auto twiddleIf = [&](bool isDue) {
#pragma unroll
            for (int at = 1; at < Radix; ++at) {
                terms[at] = isDue && Kind != PassKind::Inner ? terms[at] * roots[at * power] : terms[at];
            }
        };
#pragma unroll
        for (int at = 0; at < Radix; ++at) {
            terms[at] = source(first + at * span, line);
        }
        twiddleIf(!Forward);
        terms = butterfly<Radix>(terms);
        twiddleIf(Forward);
#pragma unroll
        for (int at = 0; at < Radix; ++at) {
            sink(first + at * span, line) = terms[at];
        }
    }
};

}  // namespace lockstep
