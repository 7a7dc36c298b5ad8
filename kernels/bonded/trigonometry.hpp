// Trigonometric functions without branches or tables, so that `Real` may be a float or a pack of them. Each
// is a minimax polynomial, and is within 4e-7 of the true value.
#pragma once

#include <array>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/units.hpp"
#include "kernels/core/vec3.hpp"

namespace lockstep {

/// For magnitudes below 2^22.
template <class Real>
LOCKSTEP_HD Real nearestWhole(Real x) {
    constexpr float kNoFractions = 0x1.8p23F;
    return (x + kNoFractions) - kNoFractions;
}

/// The angle of the point (x, y), from -pi to pi. It is zero at the origin.
template <class Real>
LOCKSTEP_HD Real arcTangent(Real y, Real x) {
    constexpr std::array kSeries{-0.333331674F,  0.199941367F,  -0.142142087F,  0.106789365F,
                                 -0.0758056939F, 0.0435534343F, -0.0165811181F, 0.00297457352F};
    const auto isSteep = fabs(y) > fabs(x);
    const Real larger = select(isSteep, fabs(y), fabs(x));
    const Real ratio = select(larger > 0, select(isSteep, fabs(x), fabs(y)) / larger, 0);
    const Real inOctant = fma(evaluatePolynomial<7>(kSeries, square(ratio)) * square(ratio), ratio, ratio);
    const Real inQuadrant = select(isSteep, static_cast<float>(kPi / 2) - inOctant, inOctant);
    const Real inHalf = select(x < 0, static_cast<float>(kPi) - inQuadrant, inQuadrant);
    return select(y < 0, -inHalf, inHalf);
}

template <class Real>
struct CosineAndSine {
    Real cosine, sine;
};

/// For angles of up to a thousand turns.
template <class Real>
LOCKSTEP_HD CosineAndSine<Real> cosineAndSine(Real angle) {
    constexpr std::array kCosine{
        1.0F, -0.5F, 0.0416666418F, -0.00138884026F, 2.47618082e-05F, -2.60756622e-07F};
    constexpr std::array kSine{-0.166666597F, 0.0083330879F, -0.000198110531F, 2.6087896e-06F};
    constexpr auto kRoundedPi = static_cast<float>(kPi);
    constexpr auto kRestOfPi = static_cast<float>(kPi - kRoundedPi);
    const Real halfTurns = nearestWhole(angle * static_cast<float>(1 / kPi));
    const Real rest = fma(halfTurns, Real(-kRestOfPi), fma(halfTurns, Real(-kRoundedPi), angle));
    const Real isOdd = fabs(fma(nearestWhole(halfTurns * 0.5F), Real(-2), halfTurns));
    const Real sign = fma(isOdd, Real(-2), Real(1));
    return {sign * evaluatePolynomial<5>(kCosine, square(rest)),
            sign * fma(evaluatePolynomial<3>(kSine, square(rest)) * square(rest), rest, rest)};
}

}  // namespace lockstep
