// The two pair potentials that a mesh can carry, in reciprocal space. Their functions take the square of the
// wave number, in cycles per nm.
#pragma once

#include <numbers>

#include "kernels/core/sums.hpp"
#include "kernels/model/dispersion_mesh.hpp"
#include "kernels/pme/screening_transform.hpp"

namespace lockstep {

/// The mesh's share of 1 / r.
class CoulombTransform {
public:
    static constexpr EnergyTerm kTerm = EnergyTerm::CoulombReciprocal;
    static constexpr Lambda kLambda = Lambda::Coulomb;

    CoulombTransform() = default;
    explicit CoulombTransform(const Interactions& interactions)
        : screening_(interactions), prefactor_(static_cast<float>(interactions.coulombFactor / kPi)) {}

    /// The potential of a unit charge in a unit volume, over the splines' squared `modulus`.
    [[nodiscard]] LOCKSTEP_HD float influence(float waveSquared, float modulus) const {
        return waveSquared == 0 ? 0 : prefactor_ * screening_.at(waveSquared) / (waveSquared * modulus);
    }
    /// Minus the derivative of its logarithm, where it is not zero.
    [[nodiscard]] LOCKSTEP_HD float decayAt(float waveSquared) const {
        return screening_.decayAt(waveSquared) + 1 / waveSquared;
    }

private:
    ScreeningTransform<float> screening_;
    float prefactor_ = 0;
};

/// The mesh's share of -1 / r^6, with the same functions.
class DispersionTransform {
public:
    static constexpr EnergyTerm kTerm = EnergyTerm::LennardJonesReciprocal;
    static constexpr Lambda kLambda = Lambda::LennardJones;

    DispersionTransform() = default;
    explicit DispersionTransform(const Interactions& interactions) {
        const double beta = dispersionBetaOf(interactions);
        scale_ = static_cast<float>(square(kPi / beta));
        prefactor_ = static_cast<float>(-std::pow(std::sqrt(kPi) * beta, 3));
    }

    [[nodiscard]] LOCKSTEP_HD float influence(float waveSquared, float modulus) const {
        // Further out, the shape is under 1e-12 and lost in rounding.
        constexpr float kLargestPhase = 25;
        const float phase = scale_ * waveSquared;
        return phase < kLargestPhase ? prefactor_ * shapeAt(phase) / modulus : 0;
    }
    [[nodiscard]] LOCKSTEP_HD float decayAt(float waveSquared) const {
        const float phase = scale_ * waveSquared;
        return scale_ * descentAt(phase) / shapeAt(phase);
    }

private:
    /// Essmann's f, as a function of the square of its argument, and minus its derivative.
    LOCKSTEP_HD static float shapeAt(float phase) {
        return (std::exp(-phase) - 2 * phase * descentAt(phase)) / 3;
    }
    LOCKSTEP_HD static float descentAt(float phase) {
        const float root = std::sqrt(phase);
        return std::exp(-phase) - root * std::erfc(root) / std::numbers::inv_sqrtpi_v<float>;
    }

    float scale_ = 0;  ///< nm^2
    float prefactor_ = 0;
};

}  // namespace lockstep
