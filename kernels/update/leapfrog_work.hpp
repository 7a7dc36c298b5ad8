#pragma once

#include "kernels/device/chain.hpp"
#include "kernels/update/advance.hpp"
#include "kernels/update/constraint_formulas.hpp"
#include "kernels/update/sites_work.hpp"

namespace lockstep {

/// A constraint group whose first atom, its *leader*, is in a group of some shape. A shape has room for one
/// for each member, the largest first. The size of any that is spare is 0.
struct alignas(16) ConstraintGroupPlan {
    int size = 0;
    ConstraintGroupKind kind = ConstraintGroupKind::Free;
    std::array<int, kMaxConstraintGroupAtoms> groupOffsets{};  ///< In global groups, from the leader's.
    std::array<int, kMaxConstraintGroupAtoms> members{};
    std::array<float, kMaxConstraintGroupAtoms> inverseMasses{};
    std::array<float, kMaxConstraintGroupAtoms> massesPerLambda{};
    std::array<float, kMaxConstraintGroupAtoms> lengths{};
    std::array<float, kMaxConstraintGroupAtoms> lengthsPerLambda{};
    WaterShape water;
    bool carriesSite = false;  ///< In member `kWaterSite`, as the solvent in groups of four does.
    float siteA = 0, siteB = 0;

    [[nodiscard]] LOCKSTEP_HD SiteRule site() const { return {SiteKind::InPlane, siteA, siteB}; }
};

/// Sums the forces, integrates and constrains. The first items take the first leader of each home solute
/// group, the next ones the second, and so on up to `mostLeaders`. Then comes one item a home solvent group.
/// Plain passes get lighter kernels, and the lightest without constraints.
template <bool Constrained, bool Plain = true>
struct AdvanceConstraintGroup {
    static constexpr int kResidentBlocks = Constrained && Plain ? 4 : 0;
    static constexpr bool kStartsEarly = true;

    AtomView atoms;
    StepContext context;
    Advance pass;
    const ConstraintGroupPlan* plans;  ///< By shape and leader.
    int mostLeaders;
    const Float3* coupledCorrections;  ///< By slot.

    template <class Total>
    LOCKSTEP_HD void operator()(int item, Total& sums) const {
        const Layout& layout = atoms.layout;
        const int solutes = layout.homeGroups - layout.firstSolute;
        const bool solute = item < solutes * mostLeaders;
        const int leader = solute ? item / solutes : 0;
        const int place =
            solute ? layout.firstSolute + item - leader * solutes : item - solutes * mostLeaders;
        const GroupIdentity group = solute ? atoms.identities[place] : GroupIdentity{0, atoms.solventShape};
        const ConstraintGroupPlan plan = plans[group.shape * layout.groupSize + leader];
        if constexpr (Constrained) {
            if (plan.kind == ConstraintGroupKind::Settle) {
                advance<ConstraintGroupKind::Settle, 3>(plan, place, group.global, sums);
            } else if (plan.size > 0) {
                advance<ConstraintGroupKind::Star, kMaxConstraintGroupAtoms>(plan, place, group.global, sums);
            }
        } else if (plan.size > 0) {
            advance<ConstraintGroupKind::Free, 1>(plan, place, group.global, sums);
        }
    }

private:
    template <ConstraintGroupKind Kind, int Room, class Total>
    LOCKSTEP_HD void advance(ConstraintGroupPlan plan, int place, int global, Total& sums) const {
        const int size = Kind == ConstraintGroupKind::Star ? plan.size : Room;
        std::array<int, Room> places{}, members{}, slots{};
        std::array<WideForce, Room> forces;
        std::array<Position, Room> positions;
        std::array<Velocity, Room> velocities;
        std::array<Float3, Room> before, steps, corrections;
        // Memory latency bounds this kernel, so these loops have no branch that would delay a load.
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Room; ++atom) {
            places[atom] =
                plan.groupOffsets[atom] == 0 ? place : atoms.places[global + plan.groupOffsets[atom]];
            members[atom] = plan.members[atom];
            slots[atom] = places[atom] * atoms.layout.groupSize + members[atom];
        }
        awaitPredecessor();  // Only a search changes what has been read so far.
        const Metric metric = atoms.metric();
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Room; ++atom) {
            positions[atom] = atoms.positions[slots[atom]];
            velocities[atom] = atoms.velocities[slots[atom]];
            forces[atom] = atoms.localForce(places[atom], members[atom]);
        }
        if constexpr (!Plain) {
            adapt<Kind>(plan, velocities);
        }
        const bool carriesSite = Kind == ConstraintGroupKind::Settle && plan.carriesSite;
        std::array<Float3, Room> fromOwnSite;
        if constexpr (Kind == ConstraintGroupKind::Settle) {
            if (carriesSite) {
                // A site in the plane shares its force out alike in every geometry.
                fromOwnSite = plan.site().spread({}, {}, atoms.scaledForce(place, kWaterSite));
            }
        }
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Room; ++atom) {
            if (atom < size) {
                Float3 force = withSiteForces(
                    atoms.completeForce(forces[atom], places[atom], members[atom], positions[atom]),
                    pass.fromSites, slots[atom]);
                if (carriesSite) {
                    force += fromOwnSite[atom];
                }
                context.checkForce(sumOfMagnitudes(force), slots[atom]);
                const float inverseMass = plan.inverseMasses[atom];
                const FreeStep free =
                    Plain ? pass.plainStep(atoms, velocities[atom], force, inverseMass)
                          : pass.anyStep(atoms, context, slots[atom], velocities[atom], force, inverseMass);
                velocities[atom] = free.velocity;
                before[atom] = metric.between(positions[0], positions[atom]);
                steps[atom] = free.step;
            }
        }

        bool solved = true;
        if constexpr (Kind == ConstraintGroupKind::Settle) {
            const bool isFixed = !Plain && (velocities[0].frozenAxes & velocities[1].frozenAxes &
                                            velocities[2].frozenAxes) == kFullyFrozen;
            solved = isFixed || settle(plan.water, before, steps, corrections);
        } else if constexpr (Kind == ConstraintGroupKind::Star) {
            if (plan.kind == ConstraintGroupKind::Coupled) {
                corrections[0] = coupledCorrections[slots[0]];
            }
            solved = shakeStar<!Plain>(size, plan.inverseMasses, plan.lengths, before, steps, corrections);
        }
        if (!solved) {
            context.report(FaultKind::Constraint, slots[0]);
        }

        const float rate = pass.rate();
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < Room; ++atom) {
            if (atom < size) {
                const Float3 correction =
                    Plain ? corrections[atom] : velocities[atom].unlessFrozen(corrections[atom]);
                const bool mayCoast = Plain || pass.freezing != Freezing::SomeAxes;
                const Float3 step =
                    (mayCoast ? steps[atom] : velocities[atom].unlessFrozen(steps[atom])) + correction;
                if (!metric.canMoveBy(step)) {
                    context.report(FaultKind::Displacement, slots[atom]);
                }
                velocities[atom].value = multiplyAdd(correction, rate, velocities[atom].value);
                atoms.velocities[slots[atom]] = velocities[atom];
                if (pass.movesPositions) {
                    atoms.positions[slots[atom]] = positions[atom] = metric.moved(positions[atom], step);
                }
            }
        }
        if constexpr (Kind == ConstraintGroupKind::Settle) {
            if (carriesSite) {
                putSite(atoms, slots[0] + kWaterSite, positions[0],
                        plan.site().offset(metric.between(positions[0], positions[1]),
                                           metric.between(positions[0], positions[2])));
            }
        }
        if constexpr (Total::kActive) {
            addSums(plan, size, before, corrections, sums);
            if (Kind == ConstraintGroupKind::Star && pass.movesPositions) {
                addConstraintErrors(plan, positions, sums);
            }
        }
    }

    template <std::size_t Room>
    LOCKSTEP_HD void addConstraintErrors(const ConstraintGroupPlan& plan,
                                         const std::array<Position, Room>& positions,
                                         EnergySums& sums) const {
        LOCKSTEP_UNROLL
        for (int atom = 1; atom < static_cast<int>(Room); ++atom) {
            if (atom < plan.size) {
                const float distance = length(atoms.metric().between(positions[0], positions[atom]));
                sums.addConstraintError((distance - plan.lengths[atom]) / plan.lengths[atom]);
            }
        }
    }

    /// Brings `plan` up to date with the lambdas, and makes frozen atoms too heavy for SHAKE to move.
    template <ConstraintGroupKind Kind, std::size_t Room>
    LOCKSTEP_HD void adapt(ConstraintGroupPlan& plan, const std::array<Velocity, Room>& velocities) const {
        LOCKSTEP_UNROLL
        for (int atom = 0; atom < static_cast<int>(Room); ++atom) {
            float& inverseMass = plan.inverseMasses[atom];
            inverseMass *= pass.inverseMassFactor(inverseMass, plan.massesPerLambda[atom]);
            plan.lengths[atom] = std::fma(pass.lengthChange, plan.lengthsPerLambda[atom], plan.lengths[atom]);
            if (Kind == ConstraintGroupKind::Star && velocities[atom].frozenAxes == kFullyFrozen) {
                inverseMass = kFrozenInverseMass;
            }
        }
    }

    template <std::size_t Room>
    LOCKSTEP_HD void addSums(const ConstraintGroupPlan& plan, int size,
                             const std::array<Float3, Room>& before,
                             const std::array<Float3, Room>& corrections, EnergySums& sums) const {
        SymmetricTensor virial;
        float dhdl = 0;
        LOCKSTEP_UNROLL
        for (int atom = 1; atom < static_cast<int>(Room); ++atom) {
            if (atom < size) {
                const Float3 push = corrections[atom] * (1 / plan.inverseMasses[atom]);
                virial.addOuter(before[atom], push);
                if (plan.lengthsPerLambda[atom] != 0) {
                    dhdl += dot(push, before[atom]) / plan.lengths[atom] * plan.lengthsPerLambda[atom];
                }
            }
        }
        pass.addConstraintSums(sums, virial, dhdl);
    }
};

}  // namespace lockstep
