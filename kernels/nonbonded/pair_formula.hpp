// Lennard-Jones and short-range Coulomb forces, for one pair of atoms.
// Parameters carry the force scale, so results do too.
#pragma once

#include "kernels/model/switching.hpp"
#include "kernels/nonbonded/pair_form.hpp"

namespace lockstep {

/// 6 C6 and 12 C12.
struct alignas(8) PairCoefficients {
    float dispersion = 0;
    float repulsion = 0;
};

/// What a force switch adds to a pair's force, by powers of the depth into it.
struct SwitchCoefficients {
    float quadratic = 0;
    float cubic = 0;
};

struct PairPotential {
    float cutoffSquared = 0;
    EwaldFit ewald;
    float coulombShift = 0;  ///< Of pairs that are not excluded.
    float lennardJonesEndSquared = 0;
    PowerModifier<6, float> dispersion;
    PowerModifier<12, float> repulsion;

    [[nodiscard]] LOCKSTEP_HD SwitchCoefficients switchOf(PairCoefficients pair) const {
        return {std::fma(pair.repulsion, repulsion.quadratic, -pair.dispersion * dispersion.quadratic),
                std::fma(pair.repulsion, repulsion.cubic, -pair.dispersion * dispersion.cubic)};
    }
};

struct AtomPair {
    float distanceSquared;
    /// Zero for an excluded pair, which removes all of it but the correction of the mesh or reaction field.
    float inverseDistance;
    float chargeProduct;
    PairCoefficients coefficients;
    SwitchCoefficients switchCoefficients;

    /// The force over the distance, positive when it repels.
    template <PairForm Form>
    [[nodiscard]] LOCKSTEP_HD float force(const PairPotential& potential, bool hasCoulomb,
                                          bool hasLennardJones) const {
        const float inverse2 = square(inverseDistance);
        float result = 0;
        if (hasCoulomb) {
            const float correction = evaluatePolynomial<Form.ewaldDegree>(
                potential.ewald.force, distanceSquared - potential.ewald.centre);
            result = chargeProduct * std::fma(inverse2, inverseDistance, correction);
        }
        if (hasLennardJones && Form.lennardJones == LennardJonesForm::Any) {
            result = std::fma(modifiedLennardJones(potential).radial, inverse2, result);
        } else if (hasLennardJones) {
            const float inverse6 = square(inverse2) * inverse2;
            const float radial =
                std::fma(coefficients.repulsion, inverse6, -coefficients.dispersion) * inverse6;
            result = hasCoulomb ? std::fma(radial, inverse2, result) : radial * inverse2;
        }
        if (hasLennardJones && Form.lennardJones == LennardJonesForm::ForceSwitched) {
            const float depth =
                -lesser(std::fma(-distanceSquared, inverseDistance, potential.dispersion.start), 0);
            const float factor = std::fma(switchCoefficients.cubic, depth, switchCoefficients.quadratic);
            result = std::fma(factor * square(depth), inverseDistance, result);
        }
        return distanceSquared < potential.cutoffSquared ? result : 0;
    }

    [[nodiscard]] LOCKSTEP_HD float coulombEnergy(const PairPotential& potential) const {
        const float direct = inverseDistance > 0 ? inverseDistance - potential.coulombShift : 0;
        const float correction = evaluatePolynomial<kLongDegree>(potential.ewald.potential,
                                                                 distanceSquared - potential.ewald.centre);
        return distanceSquared < potential.cutoffSquared ? chargeProduct * (direct - correction) : 0;
    }

    /// With every modifier.
    [[nodiscard]] LOCKSTEP_HD ModifiedPower<float> modifiedLennardJones(
        const PairPotential& potential) const {
        const float distance = distanceSquared * inverseDistance;
        const float inverse6 = square(square(inverseDistance) * inverseDistance);
        const ModifiedPower<float> six = potential.dispersion.at(distance, inverse6);
        // The cap keeps a blank's zero coefficient from meeting infinity.
        const ModifiedPower<float> twelve = potential.repulsion.at(distance, square(lesser(inverse6, 1e18F)));
        const float c6 = coefficients.dispersion * (1.0F / 6);
        const float c12 = coefficients.repulsion * (1.0F / 12);
        if (inverseDistance == 0 || distanceSquared >= potential.lennardJonesEndSquared) {
            return {};
        }
        return {c12 * twelve.value - c6 * six.value, c12 * twelve.radial - c6 * six.radial};
    }
};

}  // namespace lockstep
