// Lennard-Jones and the short-range part of Ewald's sum, for one pair of atoms.
// Parameters carry the force scale, so results do too.
#pragma once

#include "kernels/core/arithmetic.hpp"
#include "kernels/nonbonded/ewald_fit.hpp"

namespace lockstep {

/// 6 C6 and 12 C12.
struct alignas(8) PairCoefficients {
    float dispersion = 0;
    float repulsion = 0;
};

struct PairPotential {
    float cutoffSquared = 0;
    EwaldFit ewald;
    // What the shifted potentials subtract; zero for the plain ones.
    float coulombShift = 0, dispersionShift = 0, repulsionShift = 0;
};

struct AtomPair {
    float distanceSquared;
    /// Zero for an excluded pair, which removes all of it but the correction of the mesh.
    float inverseDistance;
    float chargeProduct;
    PairCoefficients coefficients;

    /// The force over the distance, positive when it repels. `EwaldDegree` is 0 without charges.
    template <int EwaldDegree>
    [[nodiscard]] LOCKSTEP_HD float force(const PairPotential& potential, bool hasLennardJones) const {
        const float inverse2 = square(inverseDistance);
        float result = 0;
        if constexpr (EwaldDegree > 0) {
            const float correction = evaluatePolynomial<EwaldDegree>(
                potential.ewald.force, distanceSquared - potential.ewald.centre);
            result = chargeProduct * std::fma(inverse2, inverseDistance, correction);
        }
        if (hasLennardJones) {
            const float inverse6 = square(inverse2) * inverse2;
            const float radial =
                std::fma(coefficients.repulsion, inverse6, -coefficients.dispersion) * inverse6;
            result = EwaldDegree > 0 ? std::fma(radial, inverse2, result) : radial * inverse2;
        }
        return distanceSquared < potential.cutoffSquared ? result : 0;
    }

    [[nodiscard]] LOCKSTEP_HD float coulombEnergy(const PairPotential& potential) const {
        const float direct = inverseDistance > 0 ? inverseDistance - potential.coulombShift : 0;
        const float correction = evaluatePolynomial<kLongDegree>(potential.ewald.potential,
                                                                 distanceSquared - potential.ewald.centre);
        return distanceSquared < potential.cutoffSquared ? chargeProduct * (direct - correction) : 0;
    }

    [[nodiscard]] LOCKSTEP_HD float lennardJonesEnergy(const PairPotential& potential) const {
        const float inverse6 = square(square(inverseDistance) * inverseDistance);
        const float energy = (coefficients.repulsion * inverse6 * inverse6 -
                              coefficients.repulsion * potential.repulsionShift) *
                                 (1.0F / 12) -
                             coefficients.dispersion * (inverse6 - potential.dispersionShift) * (1.0F / 6);
        return inverseDistance > 0 && distanceSquared < potential.cutoffSquared ? energy : 0;
    }
};

}  // namespace lockstep
