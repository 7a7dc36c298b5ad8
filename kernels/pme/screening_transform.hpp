// The share of Coulomb's potential that the mesh carries at each wave number.
#pragma once

#include "kernels/core/units.hpp"
#include "kernels/model/system.hpp"

namespace lockstep {

/// The cosine transform of (1 - x^2)^Power over [0, 1], scaled to 1 at zero, at the square root of
/// `phaseSquared`. It is a spherical Bessel function over a power.
template <int Power, class Real>
LOCKSTEP_HD Real lobeTransform(Real phaseSquared) {
    // The recurrence cancels at small phases, where the series is short.
    constexpr int kSeriesLimit = 16;
    constexpr int kSeriesTerms = 12;
    Real value = 1;
    if (phaseSquared < kSeriesLimit) {
        LOCKSTEP_UNROLL
        for (int term = kSeriesTerms; term > 0; --term) {
            value = 1 - value * phaseSquared * (1 / static_cast<Real>(2 * term * (2 * (Power + term) + 1)));
        }
        return value;
    }
    const Real phase = std::sqrt(phaseSquared);
    const Real inverse = 1 / phaseSquared;
    Real below = std::cos(phase);
    value = std::sin(phase) * phase * inverse;
    LOCKSTEP_UNROLL
    for (int power = 0; power < Power; ++power) {
        const Real above = static_cast<Real>((2 * power + 1) * (2 * power + 3)) * (value - below) * inverse;
        below = value;
        value = above;
    }
    return value;
}

/// The Fourier transform of the screening. Its functions take the square of the wave number, in cycles per
/// nm.
template <class Real>
class ScreeningTransform {
public:
    ScreeningTransform() = default;
    explicit ScreeningTransform(const Interactions& interactions)
        : isCompact_(interactions.compactScreening.has_value()),
          scale_(static_cast<Real>(
              square(isCompact_ ? 2 * kPi * interactions.coulombEnd() : kPi / interactions.beta()))),
          broadShare_(
              static_cast<Real>(interactions.compactScreening.value_or(CompactScreening{}).broadShare)) {}

    [[nodiscard]] LOCKSTEP_HD Real at(Real waveSquared) const {
        const Real phaseSquared = scale_ * waveSquared;
        if (!isCompact_) {
            return std::exp(-phaseSquared);
        }
        const Real value =
            broadShare_ * lobeTransform<2>(phaseSquared) + (1 - broadShare_) * lobeTransform<4>(phaseSquared);
        // A mode on a node has no energy but does have a virial, which `decayAt` could not express.
        return value == 0 ? static_cast<Real>(1e-12) : value;
    }

    /// Minus the derivative of the logarithm of `at`.
    [[nodiscard]] LOCKSTEP_HD Real decayAt(Real waveSquared) const {
        if (!isCompact_) {
            return scale_;
        }
        const Real phaseSquared = scale_ * waveSquared;
        return scale_ *
               (broadShare_ / 14 * lobeTransform<3>(phaseSquared) +
                (1 - broadShare_) / 22 * lobeTransform<5>(phaseSquared)) /
               at(waveSquared);
    }

private:
    bool isCompact_ = false;
    Real scale_ = 0;  ///< nm^2
    Real broadShare_ = 0;
};

}  // namespace lockstep
