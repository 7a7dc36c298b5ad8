// The mesh's share of a pair's interaction, as polynomials in r^2, so that a pair costs one inverse square
// root.
#pragma once

#include <array>

namespace lockstep {

constexpr int kShortDegree = 10;
constexpr int kLongDegree = 16;

/// Both polynomials take r^2 - `centre` and hold from r = 0 to the cut-off.
struct EwaldFit {
    float centre = 0;
    int forceDegree = 0;                             ///< `kShortDegree` or `kLongDegree`.
    std::array<float, kLongDegree + 1> force{};      ///< (d/dr of erf(beta r) / r) / r
    std::array<float, kLongDegree + 1> potential{};  ///< erf(beta r) / r
};

EwaldFit fitEwaldCorrection(double beta, double cutoff);

}  // namespace lockstep
