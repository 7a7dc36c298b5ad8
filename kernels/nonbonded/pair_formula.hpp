// Lennard-Jones and short-range Coulomb forces, for one pair of atoms.
// Parameters carry the force scale, so results do too.
#pragma once

#include "kernels/model/switching.hpp"
#include "kernels/nonbonded/pair_form.hpp"

namespace lockstep {

/// 6 C6 and 12 C12.
template <class Real>
struct alignas(2 * sizeof(Real)) Coefficients {
    Real dispersion = 0;
    Real repulsion = 0;

    template <class Other>
    [[nodiscard]] LOCKSTEP_HD Coefficients<Other> as() const {
        return {dispersion, repulsion};
    }
};
using PairCoefficients = Coefficients<float>;

/// What a force switch adds to a pair's force, by powers of the depth into it.
template <class Real>
struct SwitchTerms {
    Real quadratic = 0;
    Real cubic = 0;

    template <class Other>
    [[nodiscard]] LOCKSTEP_HD SwitchTerms<Other> as() const {
        return {quadratic, cubic};
    }
};
using SwitchCoefficients = SwitchTerms<float>;

struct PairPotential {
    float cutoffSquared = 0;
    float coulombEndSquared = 0;
    EwaldFit ewald;
    float coulombShift = 0;  ///< Of pairs that are not excluded.
    float lennardJonesEndSquared = 0;
    PowerModifier<6, float> dispersion;
    PowerModifier<12, float> repulsion;

    template <class Real>
    [[nodiscard]] LOCKSTEP_HD SwitchTerms<Real> switchOf(const Coefficients<Real>& pair) const {
        return {fma(pair.repulsion, repulsion.quadratic, -pair.dispersion * dispersion.quadratic),
                fma(pair.repulsion, repulsion.cubic, -pair.dispersion * dispersion.cubic)};
    }
};

/// `Real` is `float`, or on the CPU a pack of them with a pair in each lane.
template <class Real>
struct AtomPair {
    /// This cap keeps a filler's zero coefficient from meeting infinity.
    static constexpr float kLargestInverse6 = 1e18F;

    Real distanceSquared;
    /// Zero for an excluded pair, which removes all of it but the correction of the mesh or reaction field.
    Real inverseDistance;
    Real chargeProduct;
    Coefficients<Real> coefficients;
    SwitchTerms<Real> switchCoefficients;
    /// The inverse distance of an excluded pair, and zero for any other. Beyond the Coulomb cut-off, the mesh
    /// gives such a pair all of 1/r, which has to be taken away.
    Real excludedInverse = 0;

    /// Call it with `inverseDistance` set.
    LOCKSTEP_HD void excludeUnless(const auto& isIncluded) {
        excludedInverse = select(isIncluded, Real(0), inverseDistance);
        inverseDistance = select(isIncluded, inverseDistance, 0);
    }

    /// The force over the distance, positive when it repels.
    template <PairForm Form>
    [[nodiscard]] LOCKSTEP_HD Real force(const PairPotential& potential, bool hasCoulomb,
                                         bool hasLennardJones) const {
        const Real inverse2 = square(inverseDistance);
        Real result = 0;
        if (hasCoulomb) {
            const Real variable = Form.ewaldDegree > kCompactDegree ? distanceSquared - potential.ewald.centre
                                                                    : distanceSquared;
            const Real correction = evaluatePolynomial<Form.ewaldDegree>(potential.ewald.force, variable);
            result = fma(inverse2, inverseDistance, correction);
            if constexpr (Form.hasFarShell) {
                result = select(distanceSquared < potential.coulombEndSquared, result,
                                -square(excludedInverse) * excludedInverse);
            }
            result = chargeProduct * result;
        }
        if (hasLennardJones && Form.lennardJones == LennardJonesForm::Any) {
            result = fma(modifiedLennardJones(potential).radial, inverse2, result);
        } else if (hasLennardJones) {
            const Real inverse6 = square(inverse2) * inverse2;
            const Real radial = fma(coefficients.repulsion, inverse6, -coefficients.dispersion) * inverse6;
            result = hasCoulomb ? fma(radial, inverse2, result) : radial * inverse2;
        }
        if (hasLennardJones && Form.lennardJones == LennardJonesForm::ForceSwitched) {
            const Real depth = -lesser(fma(-distanceSquared, inverseDistance, potential.dispersion.start), 0);
            const Real factor = fma(switchCoefficients.cubic, depth, switchCoefficients.quadratic);
            result = fma(factor * square(depth), inverseDistance, result);
        }
        return select(distanceSquared < potential.cutoffSquared, result, 0);
    }

    template <PairForm Form>
    [[nodiscard]] LOCKSTEP_HD_RARE Real coulombEnergy(const PairPotential& potential) const {
        constexpr int kDegree = Form.ewaldDegree > kCompactDegree ? kLongDegree : kCompactDegree + 1;
        const Real direct = select(inverseDistance > 0, inverseDistance - potential.coulombShift, 0);
        const Real correction =
            evaluatePolynomial<kDegree>(potential.ewald.potential, distanceSquared - potential.ewald.centre);
        Real energy = direct - correction;
        if constexpr (Form.hasFarShell) {
            energy = select(distanceSquared < potential.coulombEndSquared, energy, -excludedInverse);
        }
        return select(distanceSquared < potential.cutoffSquared, chargeProduct * energy, 0);
    }

    template <PairForm Form>
    [[nodiscard]] LOCKSTEP_HD Real lennardJonesEnergy(const PairPotential& potential) const {
        if constexpr (Form.lennardJones != LennardJonesForm::Plain) {
            return modifiedLennardJones(potential).value;
        } else {
            const Real inverse6 = square(square(inverseDistance) * inverseDistance);
            const Real six = coefficients.dispersion * (1.0F / 6) * (inverse6 - potential.dispersion.shift);
            const Real twelve = coefficients.repulsion * (1.0F / 12) *
                                (square(lesser(inverse6, kLargestInverse6)) - potential.repulsion.shift);
            return select(inverseDistance > 0 && distanceSquared < potential.cutoffSquared, twelve - six, 0);
        }
    }

    /// With every modifier.
    [[nodiscard]] LOCKSTEP_HD_RARE ModifiedPower<Real> modifiedLennardJones(
        const PairPotential& potential) const {
        const Real distance = distanceSquared * inverseDistance;
        const Real inverse6 = square(square(inverseDistance) * inverseDistance);
        const ModifiedPower<Real> six = potential.dispersion.at(distance, inverse6);

        const ModifiedPower<Real> twelve =
            potential.repulsion.at(distance, square(lesser(inverse6, kLargestInverse6)));
        const Real c6 = coefficients.dispersion * (1.0F / 6);
        const Real c12 = coefficients.repulsion * (1.0F / 12);
        const auto acts = inverseDistance > 0 && distanceSquared < potential.lennardJonesEndSquared;
        return {select(acts, c12 * twelve.value - c6 * six.value, 0),
                select(acts, c12 * twelve.radial - c6 * six.radial, 0)};
    }
};

}  // namespace lockstep
