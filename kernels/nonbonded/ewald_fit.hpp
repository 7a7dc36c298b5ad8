// The mesh's share of a pair's interaction, as polynomials in r^2, so that a pair costs one inverse square
// root.
#pragma once

#include <array>

#include "kernels/model/screening.hpp"

namespace lockstep {

/// Exact for a compact screening and for a reaction field. Their polynomials have no `centre`.
constexpr int kCompactDegree = CompactScreening::kDegree - 1;
constexpr int kShortDegree = 10;
constexpr int kLongDegree = 16;

/// Both polynomials take r^2 - `centre` and hold from r = 0 to the cut-off.
struct EwaldFit {
    float centre = 0;
    int forceDegree = 0;                             ///< One of the three above.
    std::array<float, kLongDegree + 1> force{};      ///< The derivative of the potential, over r.
    std::array<float, kLongDegree + 1> potential{};  ///< For a Gaussian, erf(beta r) / r.
};

EwaldFit fitEwaldCorrection(double beta, double cutoff);
/// The same for LJ-PME's share of r^-6.
EwaldFit fitDispersionShare(double beta, double cutoff);
EwaldFit compactCorrection(CompactScreening screening, double cutoff);

}  // namespace lockstep
