// Energies as functions of one distance or angle. The bonded kernels turn them into forces on atoms, and the
// range of the forces is chosen from their slopes.
#pragma once

#include <array>

#include "kernels/core/arithmetic.hpp"
#include "kernels/model/topology.hpp"

namespace lockstep {

using Parameters = std::array<float, kMostTermParameters>;

struct Profile {
    float energy = 0;
    float slope = 0;           ///< The energy's derivative by the distance or angle.
    Parameters byParameter{};  ///< And by each parameter.
};

/// Zero from `low` to `high`, harmonic to either side, and linear beyond `linearFrom`.
LOCKSTEP_HD Profile restraintProfile(float distance, float low, float high, float linearFrom,
                                     float stiffness) {
    if (distance < low) {
        const float stretch = distance - low;
        const float slope = stiffness * stretch;
        return {slope * stretch / 2, slope, {-slope, 0, 0, square(stretch) / 2}};
    }
    if (distance <= high) {
        return {};
    }
    const float linearPart = std::fmax(distance - linearFrom, 0.0F);
    const float harmonicPart = std::fmin(distance, linearFrom) - high;
    const float shape = harmonicPart * (harmonicPart / 2 + linearPart);
    return {stiffness * shape,
            stiffness * harmonicPart,
            {0, -stiffness * (distance - high), stiffness * linearPart, shape}};
}

/// Harmonic in the cosine of an angle, and divided by its squared sine, which keeps it from 0 and 180
/// degrees.
LOCKSTEP_HD Profile restrictedProfile(float cosine, float sine, float restAngle, float stiffness) {
    const float restCosine = std::cos(restAngle);
    const float ratio = (cosine - restCosine) / sine;
    return {stiffness * square(ratio) / 2,
            stiffness * ratio * std::fma(cosine, restCosine, -1.0F) / square(sine),
            {stiffness * ratio * std::sin(restAngle) / sine, square(ratio) / 2}};
}

/// A position restraint that has a `flatRadius`.
struct FlatBottom {
    Float3 axes;  ///< 1 for each that the distance counts, else 0.
    float radius = 0, stiffness = 0;

    struct Result {
        float energy = 0;
        Float3 force;
    };

    static FlatBottom of(const PositionRestraint& restraint) {
        const Float3 along = restraint.spring.stiffness.as<float>();
        const Float3 axes = Vec3<bool>{along.x != 0, along.y != 0, along.z != 0}.as<float>();
        return {axes, static_cast<float>(restraint.flatRadius.value_or(0)),
                dot(along, axes) / std::fmax(squaredLength(axes), 1.0F)};
    }

    /// `stretch` leads from the reference point to the atom. An atom right on the point has no way out to
    /// prefer, and is left alone.
    [[nodiscard]] LOCKSTEP_HD Result at(Float3 stretch) const {
        const Float3 counted = timesEach(stretch, axes);
        const float distance = length(counted);
        const float excess = distance - std::fabs(radius);
        if (distance == 0 || (radius < 0 ? excess >= 0 : excess <= 0)) {
            return {};
        }
        return {stiffness * square(excess) / 2, counted * (-stiffness * excess / distance)};
    }
};

}  // namespace lockstep
