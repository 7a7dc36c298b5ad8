// Two ways to keep a pair finite in an end state whose atoms are vanishing. The state's *absence* is one
// minus its weight, and at an absence of zero neither changes anything.
#pragma once

#include "kernels/model/switching.hpp"

namespace lockstep {

/// The energy and force of a pair in one end state.
struct StateEnergy {
    float energy = 0;
    float strength = 0;   ///< The force over the distance, positive when it repels.
    float byAbsence = 0;  ///< The energy's derivative by the absence.

    /// Adds `factor` times `other`.
    LOCKSTEP_HD void add(float factor, const StateEnergy& other) {
        energy += factor * other.energy;
        strength += factor * other.strength;
        byAbsence += factor * other.byAbsence;
    }
};

/// Beutler et al. 1994: the potential is taken at a distance whose sixth power is r^6 + `width`
/// absence^`power`.
struct BeutlerCore {
    float width = 0;
    int power = 1;  ///< 1 or 2.
    float absence = 0;

    /// `potential(distance)` returns a `ModifiedPower`.
    template <class Potential>
    [[nodiscard]] LOCKSTEP_HD StateEnergy soften(float distanceSquared, const Potential& potential) const {
        const float offset = width * (power == 2 ? square(absence) : absence);
        const float offsetPerLambda = width * (power == 2 ? 2 * absence : 1);
        const float sixth = std::fma(square(distanceSquared), distanceSquared, offset);
        const ModifiedPower<float> soft =
            potential(std::sqrt(offset > 0 ? std::cbrt(sixth) : distanceSquared));
        return {soft.value, soft.radial * (square(distanceSquared) / sixth),
                -soft.radial * (offsetPerLambda / (6 * sixth))};
    }
};

/// Gapsys et al. 2012: within `radius`, the potential is its Taylor expansion to second order about there.
struct GapsysCore {
    float radius = 0;
    float growth = 0;  ///< The derivative of the radius's logarithm along the absence.

    /// A radius of `fullRadius` absence^(1/6), up to `limit`.
    LOCKSTEP_HD static GapsysCore of(float fullRadius, float absence, float limit) {
        if (fullRadius == 0 || absence <= 0) {
            return {};
        }
        const float radius = fullRadius * std::sqrt(std::cbrt(absence));
        return radius < limit ? GapsysCore{radius, 1 / (6 * absence)} : GapsysCore{limit, 0};
    }

    /// r^-`Power` within the core, with the modifiers applied on top.
    template <int Power>
    [[nodiscard]] LOCKSTEP_HD StateEnergy soften(float distance,
                                                 const PowerModifier<Power, float>& modifier) const {
        const float atRadius = std::pow(radius, -float{Power});
        const float ratio = distance / radius;
        const float depth = 1 - ratio;
        const float bend = 0.5F * Power * (Power + 1) * square(depth);
        const ModifiedPower<float> soft = modifier.at(distance, atRadius * (1 + Power * depth + bend),
                                                      atRadius * (1 + (Power + 1) * depth) * ratio);
        return {soft.value, soft.radial / square(distance),
                -(Power + 2) * atRadius * bend * growth * modifier.fadeAt(distance)};
    }
};

}  // namespace lockstep
