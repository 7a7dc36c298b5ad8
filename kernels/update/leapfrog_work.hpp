#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/update/constraint_formulas.hpp"
#include "kernels/update/friction.hpp"

namespace lockstep {

/// The cluster that one slot of a shape leads. A slot that leads none has size 0.
struct ClusterPlan {
    int size = 0;
    ClusterKind kind = ClusterKind::Free;
    std::array<int, kMaxClusterAtoms> groupOffsets{};  ///< In global groups, from the leader's.
    std::array<int, kMaxClusterAtoms> members{};
    std::array<float, kMaxClusterAtoms> inverseMasses{};
    std::array<float, kMaxClusterAtoms> lengths{};
    WaterShape water;
};

/// What a pass does to each atom. A time step and the two passes that constrain a raw input differ only in
/// this.
struct Advance {
    float kickTime = 0;   ///< ps for which forces act.
    float driftTime = 0;  ///< ps for which velocities act. Unless 0, constraints correct the velocities too.
    bool movesPositions = true;
    Friction friction;
};

/// Sums the forces, integrates and constrains. One item a home solute slot, then one a home solvent group.
/// A system without constraints gets a lighter kernel.
template <bool Constrained>
struct AdvanceCluster {
    AtomView atoms;
    StepContext context;
    Advance pass;
    const ClusterPlan* plans;  ///< By shape and member.

    template <class Total>
    LOCKSTEP_HD void operator()(int item, Total& sums) const {
        const Layout& layout = atoms.layout;
        const int soluteSlots = (layout.homeGroups - layout.firstSolute) * layout.groupSize;
        const bool solute = item < soluteSlots;
        const int place = solute ? layout.firstSolute + item / layout.groupSize : item - soluteSlots;
        const ClusterPlan& plan =
            solute ? plans[atoms.identities[place].shape * layout.groupSize + item % layout.groupSize]
                   : plans[atoms.solventShape * layout.groupSize];
        if constexpr (Constrained) {
            if (plan.kind == ClusterKind::Settle) {
                advance<ClusterKind::Settle, 3>(plan, place, sums);
            } else if (plan.size > 0) {
                advance<ClusterKind::Star, kMaxClusterAtoms>(plan, place, sums);
            }
        } else if (plan.size > 0) {
            advance<ClusterKind::Free, 1>(plan, place, sums);
        }
    }

private:
    [[nodiscard]] LOCKSTEP_HD int placeOf(const ClusterPlan& plan, int leaderPlace, int atom) const {
        const int offset = plan.groupOffsets[atom];
        return offset == 0 ? leaderPlace : atoms.places[atoms.identities[leaderPlace].global + offset];
    }

    template <ClusterKind Kind, int Room, class Total>
    LOCKSTEP_HD void advance(const ClusterPlan& plan, int place, Total& sums) const {
        const int size = Kind == ClusterKind::Star ? plan.size : Room;
        std::array<int, Room> slots{};
        std::array<Position, Room> positions;
        std::array<Velocity, Room> velocities;
        std::array<Float3, Room> before, steps, corrections;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Room; ++atom) {
            if (atom < size) {
                const int atomPlace = placeOf(plan, place, atom);
                slots[atom] = atomPlace * atoms.layout.groupSize + plan.members[atom];
                const Float3 force = atoms.scaledForce(atomPlace, plan.members[atom]);
                if (!(sumOfMagnitudes(force) < kForceLimit)) {
                    context.report(FaultKind::ForceRange, slots[atom]);
                }
                positions[atom] = atoms.positions[slots[atom]];
                Velocity& velocity = velocities[atom] = atoms.velocities[slots[atom]];
                velocity.value = pass.friction.kicked(
                    velocity, force, pass.kickTime / atoms.forceScale * plan.inverseMasses[atom]);
                before[atom] = atoms.metric.between(positions[0], positions[atom]);
                steps[atom] = velocity.value * pass.driftTime;
            }
        }

        bool solved = true;
        if constexpr (Kind == ClusterKind::Settle) {
            solved = settle(plan.water, before, steps, corrections);
        } else if constexpr (Kind == ClusterKind::Star) {
            solved = shakeStar(size, plan.inverseMasses, plan.lengths, before, steps, corrections);
        }
        if (!solved) {
            context.report(FaultKind::Constraint, slots[0]);
        }

        const float rate = pass.driftTime != 0 ? 1 / pass.driftTime : 0;
        SymmetricTensor virial;
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Room; ++atom) {
            if (atom < size) {
                const Float3 step = steps[atom] + corrections[atom];
                if (!atoms.metric.canMoveBy(step)) {
                    context.report(FaultKind::Displacement, slots[atom]);
                }
                velocities[atom].value = multiplyAdd(corrections[atom], rate, velocities[atom].value);
                atoms.velocities[slots[atom]] = velocities[atom];
                if (pass.movesPositions) {
                    atoms.positions[slots[atom]] = atoms.metric.moved(positions[atom], step);
                }
                if constexpr (Total::kActive) {
                    virial.addOuter(before[atom], corrections[atom] * (1 / plan.inverseMasses[atom]));
                }
            }
        }
        if constexpr (Total::kActive) {
            sums.addVirial(virial, -0.5F * square(rate));
        }
    }
};

}  // namespace lockstep
