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

/// The analytical solution of Miyamoto and Kollman (1992). `Real` is a float or a pack of them.
template <class Real>
LOCKSTEP_HD auto settle(const WaterShape& water, const std::array<Vec3<Real>, 3>& before,
                        const std::array<Vec3<Real>, 3>& steps, std::array<Vec3<Real>, 3>& corrections) {
    using Vector = Vec3<Real>;
    // The unconstrained atoms, from their centre of mass.
    const Vector bondB = before[1] + (steps[1] - steps[0]);
    const Vector bondC = before[2] + (steps[2] - steps[0]);
    const Vector oxygen = (bondB + bondC) * -water.hydrogenShare;

    // Corrections lie in the old plane of the molecule, which is made the xy plane.
    const Vector axisZ = normalized(cross(before[1], before[2]));
    const Vector axisX = normalized(cross(oxygen, axisZ));
    const Vector axisY = cross(axisZ, axisX);
    const auto inFrame = [&](Vector v) { return Vector{dot(v, axisX), dot(v, axisY), dot(v, axisZ)}; };
    const Vector oldB = inFrame(before[1]);
    const Vector oldC = inFrame(before[2]);
    const Vector freeB = inFrame(oxygen + bondB);
    const Vector freeC = inFrame(oxygen + bondC);

    // So heights above that plane are final, and fix how the rigid molecule is pitched and rolled.
    const Real sinPitch = dot(oxygen, axisZ) / water.oxygenHeight;
    const Real cosPitch = sqrt(fma(-sinPitch, sinPitch, 1.0F));
    const Real rise = (freeB.z - freeC.z) / (2 * cosPitch);
    const Real width = sqrt(fma(-rise, rise, square(water.halfWidth)));
    const Vector tiltedB{-width, -water.hydrogenDepth * cosPitch - rise * sinPitch, 0};
    const Vector tiltedC{width, -water.hydrogenDepth * cosPitch + rise * sinPitch, 0};

    // Its turn about z is the one at which the corrections exert no torque.
    const Real along = dot(oldB, tiltedB) + dot(oldC, tiltedC);
    const Real across = cross(oldB, tiltedB).z + cross(oldC, tiltedC).z;
    const Real wanted = cross(oldB, freeB).z + cross(oldC, freeC).z;
    const Real norm = square(along) + square(across);
    const Real sinTurn = (along * wanted - across * sqrt(norm - square(wanted))) / norm;
    const Real cosTurn = sqrt(fma(-sinTurn, sinTurn, 1.0F));

    const auto correction = [&](Vector tilted, Vector free) {
        return axisX * fma(-tilted.y, sinTurn, fma(tilted.x, cosTurn, -free.x)) +
               axisY * fma(tilted.x, sinTurn, fma(tilted.y, cosTurn, -free.y));
    };
    corrections[1] = correction(tiltedB, freeB);
    corrections[2] = correction(tiltedC, freeC);
    corrections[0] = (corrections[1] + corrections[2]) * -water.massRatio;
    return cosTurn > 0;  // A square root above that has no solution gives NaN, which fails this test.
}

constexpr int kMostShakeSweeps = 200;

/// One iteration of SHAKE on the bond from a centre to an atom, whose `step` is relative to the centre's.
/// Returns whether the bond was within the tolerance beforehand. With a `weight` of 0, it moves neither atom.
LOCKSTEP_HD bool shakeBond(float length, float centreInverseMass, float inverseMass, Float3 before,
                           Float3 step, Float3& centreCorrection, Float3& correction, float weight = 1) {
    // The tolerance on the squared length. It is tested before the last sweep, which improves on it further.
    constexpr float kTolerance = 2e-6F;
    const Float3 bond = before + (step + (correction - centreCorrection));
    const float shortfall = std::fma(length, length, -squaredLength(bond));
    const float multiplier =
        fastQuotient(weight * shortfall, 2 * dot(bond, before) * (centreInverseMass + inverseMass));
    correction = multiplyAdd(before, multiplier * inverseMass, correction);
    centreCorrection = multiplyAdd(before, -multiplier * centreInverseMass, centreCorrection);
    return std::fabs(shortfall) < kTolerance * square(length);
}

/// SHAKE for a centre with `size - 1` atoms bound to it, iterated to single precision. Light atoms on a heavy
/// centre hardly disturb each other, so that takes three or four sweeps.
template <bool MayBeFrozen = false, std::size_t Size>
LOCKSTEP_HD bool shakeStar(int size, const std::array<float, Size>& inverseMasses,
                           const std::array<float, Size>& lengths, const std::array<Float3, Size>& before,
                           const std::array<Float3, Size>& steps, std::array<Float3, Size>& corrections) {
    for (int sweep = 0; sweep < kMostShakeSweeps; ++sweep) {
        bool converged = true;
        LOCKSTEP_UNROLL
        for (int atom = 1; atom < static_cast<int>(Size); ++atom) {
            if (atom < size &&
                !(MayBeFrozen && inverseMasses[0] + inverseMasses[atom] <= 2 * kFrozenInverseMass)) {
                const bool wasClose =
                    shakeBond(lengths[atom], inverseMasses[0], inverseMasses[atom], before[atom],
                              steps[atom] - steps[0], corrections[0], corrections[atom]);
                converged = converged && wasClose;
            }
        }
        if (converged) {
            return true;
        }
    }
    return false;
}

}  // namespace lockstep
