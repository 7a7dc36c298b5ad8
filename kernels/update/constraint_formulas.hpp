// Constraint solvers for one constraint group.
//
// Each takes the atoms' positions before the step, relative to the first atom, and their unconstrained steps.
// It adds to `corrections` the mass-weighted moves along the old bonds that restore the lengths, and returns
// whether there is a solution.
#pragma once

#include <array>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/vec3.hpp"
#include "kernels/model/constraint_groups.hpp"

namespace lockstep {

/// Constraints treat a fully frozen atom as if it had this inverse mass. They skip a bond between two such.
constexpr float kFrozenInverseMass = 1e-24F;

/// A water with its centre of mass at the origin, the oxygen at (0, oxygenHeight) and the hydrogens at
/// (-+halfWidth, -hydrogenDepth).
struct WaterShape {
    float oxygenHeight = 0, hydrogenDepth = 0, halfWidth = 0;
    float hydrogenShare = 0;  ///< One hydrogen's fraction of the mass.
    float massRatio = 0;      ///< Hydrogen over oxygen.
};

/// The analytical solution of Miyamoto and Kollman (1992).
LOCKSTEP_HD bool settle(const WaterShape& water, const std::array<Float3, 3>& before,
                        const std::array<Float3, 3>& steps, std::array<Float3, 3>& corrections) {
    // The unconstrained atoms, from their centre of mass.
    const Float3 bondB = before[1] + (steps[1] - steps[0]);
    const Float3 bondC = before[2] + (steps[2] - steps[0]);
    const Float3 oxygen = (bondB + bondC) * -water.hydrogenShare;

    // Corrections lie in the old plane of the molecule, which is made the xy plane.
    const Float3 axisZ = normalized(cross(before[1], before[2]));
    const Float3 axisX = normalized(cross(oxygen, axisZ));
    const Float3 axisY = cross(axisZ, axisX);
    const auto inFrame = [&](Float3 v) { return Float3{dot(v, axisX), dot(v, axisY), dot(v, axisZ)}; };
    const Float3 oldB = inFrame(before[1]);
    const Float3 oldC = inFrame(before[2]);
    const Float3 freeB = inFrame(oxygen + bondB);
    const Float3 freeC = inFrame(oxygen + bondC);

    // So heights above that plane are final, and fix how the rigid molecule is pitched and rolled.
    const float sinPitch = dot(oxygen, axisZ) / water.oxygenHeight;
    const float cosPitch = std::sqrt(std::fma(-sinPitch, sinPitch, 1.0F));
    const float rise = (freeB.z - freeC.z) / (2 * cosPitch);
    const float width = std::sqrt(std::fma(-rise, rise, square(water.halfWidth)));
    const Float3 tiltedB{-width, -water.hydrogenDepth * cosPitch - rise * sinPitch, 0};
    const Float3 tiltedC{width, -water.hydrogenDepth * cosPitch + rise * sinPitch, 0};

    // Its turn about z is the one at which the corrections exert no torque.
    const float along = dot(oldB, tiltedB) + dot(oldC, tiltedC);
    const float across = cross(oldB, tiltedB).z + cross(oldC, tiltedC).z;
    const float wanted = cross(oldB, freeB).z + cross(oldC, freeC).z;
    const float norm = square(along) + square(across);
    const float sinTurn = (along * wanted - across * std::sqrt(norm - square(wanted))) / norm;
    const float cosTurn = std::sqrt(std::fma(-sinTurn, sinTurn, 1.0F));

    const auto correction = [&](Float3 tilted, Float3 free) {
        return axisX * std::fma(-tilted.y, sinTurn, std::fma(tilted.x, cosTurn, -free.x)) +
               axisY * std::fma(tilted.x, sinTurn, std::fma(tilted.y, cosTurn, -free.y));
    };
    corrections[1] = correction(tiltedB, freeB);
    corrections[2] = correction(tiltedC, freeC);
    corrections[0] = (corrections[1] + corrections[2]) * -water.massRatio;
    return cosTurn > 0;  // A square root above that has no solution gives NaN, which fails this test.
}

/// SHAKE for a centre with `size - 1` atoms bound to it, iterated to single precision. Light atoms on a heavy
/// centre hardly disturb each other, so that takes three or four sweeps.
template <bool MayBeFrozen = false, std::size_t Size>
LOCKSTEP_HD bool shakeStar(int size, const std::array<float, Size>& inverseMasses,
                           const std::array<float, Size>& lengths, const std::array<Float3, Size>& before,
                           const std::array<Float3, Size>& steps, std::array<Float3, Size>& corrections) {
    constexpr int kMostSweeps = 200;
    // The tolerance on the squared length. It is tested before the last sweep, which improves on it further.
    constexpr float kTolerance = 2e-6F;
    for (int sweep = 0; sweep < kMostSweeps; ++sweep) {
        bool converged = true;
        LOCKSTEP_UNROLL
        for (int atom = 1; atom < static_cast<int>(Size); ++atom) {
            if (atom < size &&
                !(MayBeFrozen && inverseMasses[0] + inverseMasses[atom] <= 2 * kFrozenInverseMass)) {
                const Float3 bond =
                    before[atom] + ((steps[atom] - steps[0]) + (corrections[atom] - corrections[0]));
                const float shortfall = std::fma(lengths[atom], lengths[atom], -squaredLength(bond));
                const float multiplier =
                    shortfall / (2 * dot(bond, before[atom]) * (inverseMasses[0] + inverseMasses[atom]));
                corrections[atom] =
                    multiplyAdd(before[atom], multiplier * inverseMasses[atom], corrections[atom]);
                corrections[0] = multiplyAdd(before[atom], -multiplier * inverseMasses[0], corrections[0]);
                converged = converged && std::fabs(shortfall) < kTolerance * square(lengths[atom]);
            }
        }
        if (converged) {
            return true;
        }
    }
    return false;
}

}  // namespace lockstep
