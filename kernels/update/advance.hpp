#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/core/random.hpp"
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

/// What one step of Langevin dynamics does to the velocities of one coupling group.
struct Friction {
    float kept = 1;   ///< The share of a velocity that is left.
    float noise = 0;  ///< The standard deviation of what is added, times the square root of the mass.
};

/// An atom's motion in one pass, before constraints.
struct FreeStep {
    Velocity velocity;
    Float3 step;
};

enum class Freezing {
    None,
    WholeAtoms,
    SomeAxes  ///< Then, as in GROMACS, not even the first step moves an atom along a frozen axis.
};

/// What a pass does to each atom. A time step is one pass or, with Langevin dynamics, two: the kick, and then
/// friction and noise with the move (Goga et al. 2012). Two more passes constrain a raw input.
struct Advance {
    float kickTime = 0;   ///< ps for which forces act.
    float driftTime = 0;  ///< ps for which velocities act. Unless 0, constraints correct the velocities too.
    bool movesPositions = true;
    VelocityScaling scaling;
    const WideForce* fromSites = nullptr;

    // A *plain* pass has none of the following, and gets a lighter kernel.
    Freezing freezing = Freezing::None;
    const Float3* accelerations = nullptr;  ///< By acceleration group.
    const Friction* friction = nullptr;     ///< By coupling group.
    std::int64_t seed = 0;
    float massChange = 0, lengthChange = 0;  ///< Of the lambdas of masses and constraints; see `Lambdas`.

    [[nodiscard]] LOCKSTEP_HD bool isPlain() const {
        return freezing == Freezing::None && accelerations == nullptr && friction == nullptr &&
               massChange == 0 && lengthChange == 0 && !scaling.drag.mayShear;
    }

    /// Turns a scaled force into a change of velocity.
    [[nodiscard]] LOCKSTEP_HD float kickFactor(const AtomView& atoms, float inverseMass) const {
        return kickTime / atoms.forceScale * inverseMass;
    }

    /// The motion of an atom with `velocity` and a scaled `force`, in a plain pass.
    [[nodiscard]] LOCKSTEP_HD FreeStep plainStep(const AtomView& atoms, Velocity velocity, Float3 force,
                                                 float inverseMass) const {
        velocity.value = scaling.kicked(velocity, force, kickFactor(atoms, inverseMass));
        return {velocity, velocity.value * driftTime};
    }

    /// The same in any pass, for the atom in `slot`.
    [[nodiscard]] LOCKSTEP_HD FreeStep anyStep(const AtomView& atoms, const StepContext& context, int slot,
                                               Velocity velocity, Float3 force, float inverseMass) const {
        const Float3 old = velocity.value;
        if (friction != nullptr) {
            const int size = atoms.layout.groupSize;
            Random random(seed, context.step(),
                          std::int64_t{atoms.identities[slot / size].global} * size + slot % size);
            const Friction bath = friction[velocity.couplingGroup];
            velocity.value = velocity.unlessFrozen(
                multiplyAdd(random.normalVector(), bath.noise * std::sqrt(inverseMass), old * bath.kept));
            return {velocity, (old + velocity.value) * (driftTime / 2)};
        }
        const Float3 acceleration =
            accelerations != nullptr ? accelerations[velocity.accelerationGroup] : Float3{};
        const Triangle<float> drag = scaling.drag.value();
        const Float3 shear{0, drag.yx * old.x, drag.zx * old.x + drag.zy * old.y};
        const Float3 kicked = plainStep(atoms, velocity, force, inverseMass).velocity.value;
        velocity.value = velocity.unlessFrozen(
            multiplyAdd(acceleration * kickTime - shear, scaling.scaleOf(velocity).change, kicked));
        // As in GROMACS, a frozen atom that the input gives a velocity spends it on its first step.
        const Float3 coasting = old - velocity.unlessFrozen(old);
        return {velocity, (velocity.value + coasting) * driftTime};
    }

    /// The factor by which the changing lambda has multiplied an inverse mass since the first step.
    [[nodiscard]] LOCKSTEP_HD float inverseMassFactor(float inverseMass, float massPerLambda) const {
        return massChange != 0 ? 1 / std::fma(massChange * massPerLambda, inverseMass, 1.0F) : 1;
    }

    /// Turns a constraint's move into a velocity. Friction and noise act over half of the move.
    [[nodiscard]] LOCKSTEP_HD float rate() const {
        return driftTime != 0 ? (friction != nullptr ? 2.0F : 1.0F) / driftTime : 0;
    }

    /// Adds the constraints' virial and dH/dlambda to `sums`. `virial` and `dhdl` come from the constraints'
    /// moves, each times its atom's mass; this converts them to energies.
    LOCKSTEP_HD void addConstraintSums(EnergySums& sums, const SymmetricTensor& virial, float dhdl) const {
        // What constraints do against friction and noise is no part of either.
        if (friction == nullptr) {
            sums.addVirial(virial, -0.5F * square(rate()));
            sums.addDhdl(Lambda::Bonded, dhdl * square(rate()));
        }
    }
};

}  // namespace lockstep
