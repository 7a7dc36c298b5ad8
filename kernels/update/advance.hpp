#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/update/velocity_scaling.hpp"

namespace lockstep {

/// Adds to `force` what virtual sites have spread to a home slot. `fromSites` is by slot, and null if there
/// are no such forces.
LOCKSTEP_HD Float3 withSiteForces(Float3 force, const WideForce* fromSites, int slot) {
    return fromSites != nullptr ? force + fromSites[slot].as<float>() : force;
}

/// The whole force on a home slot, times the force scale.
LOCKSTEP_HD Float3 forceWithSites(const AtomView& atoms, const WideForce* fromSites, int place, int member) {
    return withSiteForces(atoms.scaledForce(place, member), fromSites,
                          place * atoms.layout.groupSize + member);
}

/// What a pass does to each atom. A time step and the two passes that constrain a raw input differ only in
/// this.
struct Advance {
    float kickTime = 0;   ///< ps for which forces act.
    float driftTime = 0;  ///< ps for which velocities act. Unless 0, constraints correct the velocities too.
    bool movesPositions = true;
    VelocityScaling scaling;
    const WideForce* fromSites = nullptr;

    /// `velocity` after the kick of a scaled `force`, and before constraints.
    [[nodiscard]] LOCKSTEP_HD Velocity kicked(const AtomView& atoms, Velocity velocity, Float3 force,
                                              float inverseMass) const {
        velocity.value = scaling.kicked(velocity, force, kickTime / atoms.forceScale * inverseMass);
        return velocity;
    }

    /// Turns a constraint's move into a velocity.
    [[nodiscard]] LOCKSTEP_HD float rate() const { return driftTime != 0 ? 1 / driftTime : 0; }

    /// Adds the constraints' virial and dH/dlambda to `sums`. `virial` and `dhdl` come from the constraints'
    /// moves, each times its atom's mass; this converts them to energies.
    LOCKSTEP_HD void addConstraintSums(EnergySums& sums, const SymmetricTensor& virial, float dhdl) const {
        sums.addVirial(virial, -0.5F * square(rate()));
        sums.addDhdl(Lambda::Bonded, dhdl * square(rate()));
    }
};

}  // namespace lockstep
