// A pair with a perturbed atom. Its energy is a weighted sum over the two end states, with one lambda for
// Coulomb and one for Lennard-Jones.
#pragma once

#include <limits>
#include <numbers>

#include "kernels/core/sums.hpp"
#include "kernels/perturbed/soft_core.hpp"

namespace lockstep {

struct PairState {
    float c6 = 0, c12 = 0;
    float chargeProduct = 0;  ///< Times Coulomb's constant.
};

struct MixedEnergy {
    float energy = 0;
    float strength = 0;  ///< The force over the distance, positive when it repels.
    float dhdl = 0;      ///< dH/dlambda

    LOCKSTEP_HD void add(EndState state, float lambda, const StateEnergy& term) {
        const float weight = weightOf(state, lambda);
        energy += weight * term.energy;
        strength += weight * term.strength;
        dhdl += weightDerivativeOf<float>(state) * (term.energy - weight * term.byAbsence);
    }
};

struct MixedPair {
    MixedEnergy lennardJones, coulomb;

    [[nodiscard]] LOCKSTEP_HD float strength() const { return lennardJones.strength + coulomb.strength; }

    LOCKSTEP_HD void addTo(EnergySums& sums, EnergyTerm lennardJonesTerm, EnergyTerm coulombTerm) const {
        sums.addEnergy(lennardJonesTerm, lennardJones.energy);
        sums.addEnergy(coulombTerm, coulomb.energy);
        sums.addDhdl(Lambda::LennardJones, lennardJones.dhdl);
        sums.addDhdl(Lambda::Coulomb, coulomb.dhdl);
    }
};

/// It is in state A until `at` gives it a step's lambdas.
class MixedPotential {
public:
    /// The potential of 1-4 pairs, which have no cut-off, modifier, mesh or reaction field.
    static MixedPotential listed(const System& system);
    /// The potential of the pairs in the pair list, and of exclusions.
    static MixedPotential nonbonded(const System& system);

    [[nodiscard]] MixedPotential at(const Lambdas& lambdas) const {
        MixedPotential mixed = *this;
        mixed.lennardJonesLambda_ = lambdas[Lambda::LennardJones];
        mixed.coulombLambda_ = lambdas[Lambda::Coulomb];
        return mixed;
    }

    [[nodiscard]] LOCKSTEP_HD bool reaches(float distanceSquared) const {
        return distanceSquared < square(coulombEnd_);
    }

    /// The interaction of a pair, which must be within reach.
    [[nodiscard]] LOCKSTEP_HD MixedPair pair(float distanceSquared, PairState a, PairState b) const {
        // Atoms that repel in both states never overlap.
        const bool soft = !(a.c12 > 0 && b.c12 > 0);
        MixedPair mixed;
        for (int end = 0; end < 2; ++end) {
            const auto state = static_cast<EndState>(end);
            const PairState& own = state == EndState::A ? a : b;
            if (own.c6 != 0 || own.c12 != 0) {
                const float absence = 1 - weightOf(state, lennardJonesLambda_);
                mixed.lennardJones.add(
                    state, lennardJonesLambda_,
                    lennardJones(distanceSquared, own, soft ? lennardJonesCore_ : Softness{}, absence));
            }
            if (own.chargeProduct != 0) {
                const float absence = 1 - weightOf(state, coulombLambda_);
                mixed.coulomb.add(state, coulombLambda_,
                                  coulomb(distanceSquared, own, soft ? coulombCore_ : Softness{}, absence));
            }
        }
        return mixed;
    }

    /// What the mesh or the reaction field leaves of an excluded pair, at any distance.
    [[nodiscard]] LOCKSTEP_HD MixedPair exclusion(float distanceSquared, float chargeProductA,
                                                  float chargeProductB) const {
        StateEnergy unit = reactionField(distanceSquared);
        unit.add(-1, meshShare(distanceSquared));
        const float change = chargeProductB - chargeProductA;
        const float mixed = std::fma(coulombLambda_, change, chargeProductA);
        return {{}, {mixed * unit.energy, mixed * unit.strength, change * unit.energy}};
    }

private:
    static constexpr float kEndless = std::numeric_limits<float>::infinity();

    /// The soft-core parameters of a pair. At most one of the two kinds of soft core is not zero.
    struct Softness {
        float beutlerAlpha = 0, gapsysScale = 0;
    };

    [[nodiscard]] LOCKSTEP_HD float sigma6(PairState pair) const {
        return pair.c6 > 0 && pair.c12 > 0 ? std::fmax(pair.c12 / pair.c6, leastSigma6_) : defaultSigma6_;
    }

    [[nodiscard]] LOCKSTEP_HD StateEnergy lennardJones(float distanceSquared, PairState pair,
                                                       Softness softness, float absence) const {
        // The force is most attractive at this multiple of sigma^6.
        constexpr float kInflection = 26.0F / 7;
        const GapsysCore core = GapsysCore::of(
            softness.gapsysScale * std::sqrt(std::cbrt(kInflection * sigma6(pair))), absence, kEndless);
        if (const float distance = std::sqrt(distanceSquared);
            distance < lesser(core.radius, lennardJonesEnd_)) {
            StateEnergy sum;
            sum.add(pair.c12, core.soften(distance, repulsion_));
            sum.add(-pair.c6, core.soften(distance, dispersion_));
            return sum;
        }
        return BeutlerCore{softness.beutlerAlpha * sigma6(pair), power_, absence}.soften(
            distanceSquared, [&](float r) -> ModifiedPower<float> {
                if (r >= lennardJonesEnd_) {
                    return {};
                }
                const float inverse6 = 1 / square(r * r * r);
                const ModifiedPower<float> six = dispersion_.at(r, inverse6);
                const ModifiedPower<float> twelve = repulsion_.at(r, square(inverse6));
                return {pair.c12 * twelve.value - pair.c6 * six.value,
                        pair.c12 * twelve.radial - pair.c6 * six.radial};
            });
    }

    [[nodiscard]] LOCKSTEP_HD StateEnergy coulomb(float distanceSquared, PairState pair, Softness softness,
                                                  float absence) const {
        const GapsysCore core =
            GapsysCore::of(softness.gapsysScale * (1 + std::fabs(pair.chargeProduct) / coulombFactor_),
                           absence, widestCoulombCore_);
        StateEnergy unit;
        if (const float distance = std::sqrt(distanceSquared); distance < core.radius) {
            unit = core.soften(distance, PowerModifier<1, float>{});
            unit.add(1, reactionField(distanceSquared));
        } else {
            unit = BeutlerCore{softness.beutlerAlpha * sigma6(pair), power_, absence}.soften(
                distanceSquared, [&](float r) -> ModifiedPower<float> {
                    // With a mesh, the cut-off is on the true distance.
                    if (beta_ == 0 && r >= coulombEnd_) {
                        return {};
                    }
                    const StateEnergy field = reactionField(r * r);
                    return {1 / r + field.energy, 1 / r + field.strength * r * r};
                });
        }
        unit.add(-1, meshShare(distanceSquared));
        unit.energy -= meshShift_;
        StateEnergy scaled;
        scaled.add(pair.chargeProduct, unit);
        return scaled;
    }

    /// k r^2 - c, which is zero with a mesh.
    [[nodiscard]] LOCKSTEP_HD StateEnergy reactionField(float distanceSquared) const {
        return {std::fma(fieldFactor_, distanceSquared, -fieldShift_), -2 * fieldFactor_};
    }

    /// erf(beta r) / r, which is zero without a mesh.
    [[nodiscard]] LOCKSTEP_HD StateEnergy meshShare(float distanceSquared) const {
        const float peak = 2 * std::numbers::inv_sqrtpi_v<float> * beta_;
        const float x2 = square(beta_) * distanceSquared;
        // Near zero the closed form cancels, and three terms of the series reach single precision.
        if (x2 < 0.01F) {
            return {peak * (1 - x2 * (1.0F / 3 - x2 / 10)),
                    peak * square(beta_) * (2.0F / 3 - x2 * (0.4F - x2 / 7))};
        }
        const float distance = std::sqrt(distanceSquared);
        const float energy = std::erf(beta_ * distance) / distance;
        return {energy, (energy - peak * std::exp(-x2)) / distanceSquared};
    }

    float lennardJonesLambda_ = 0, coulombLambda_ = 0;
    Softness lennardJonesCore_, coulombCore_;
    int power_ = 1;
    float defaultSigma6_ = 0, leastSigma6_ = 0, widestCoulombCore_ = 0;

    float lennardJonesEnd_ = kEndless, coulombEnd_ = kEndless;
    PowerModifier<6, float> dispersion_;
    PowerModifier<12, float> repulsion_;
    float coulombFactor_ = 0;
    float beta_ = 0, meshShift_ = 0;
    float fieldFactor_ = 0, fieldShift_ = 0;
};

}  // namespace lockstep
