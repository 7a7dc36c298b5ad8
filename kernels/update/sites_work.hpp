#pragma once

#include "kernels/atoms/atom_sample.hpp"
#include "kernels/model/site_formulas.hpp"
#include "kernels/update/advance.hpp"

namespace lockstep {

/// The virtual site in one slot of a shape.
struct SitePlan {
    int level = 0;  ///< 0 for no site; else one more than the highest level of its parents.
    SiteRule rule;
    std::array<int, 3> groupOffsets{};  ///< Of the parents, in global groups from the site's.
    std::array<int, 3> members{};
};

/// The sites of one level, among the home slots from `firstSlot` on. Their parents are in their unit, and so
/// at home too.
struct SiteLevel {
    AtomView atoms;
    const SitePlan* plans;  ///< By shape and member.
    int firstSlot;
    int level;

    struct Parents {
        std::array<int, 3> slots{};
        Float3 ij, ik;
    };

    [[nodiscard]] LOCKSTEP_HD const SitePlan& planOf(int slot) const {
        const int size = atoms.layout.groupSize;
        return plans[atoms.identities[slot / size].shape * size + slot % size];
    }

    [[nodiscard]] LOCKSTEP_HD Parents parentsOf(int slot, const SitePlan& plan) const {
        const int size = atoms.layout.groupSize;
        const int global = atoms.identities[slot / size].global;
        std::array<int, 3> slots{};
        LOCKSTEP_UNROLL
        for (int parent = 0; parent < 3; ++parent) {
            slots[parent] = atoms.places[global + plan.groupOffsets[parent]] * size + plan.members[parent];
        }
        const Position origin = atoms.positions[slots[0]];
        return {slots, atoms.metric.between(origin, atoms.positions[slots[1]]),
                atoms.metric.between(origin, atoms.positions[slots[2]])};
    }
};

/// Moves the site in `slot` to `offset` nm from `origin`.
LOCKSTEP_HD void putSite(const AtomView& atoms, int slot, Position origin, Float3 offset) {
    origin.charge = atoms.positions[slot].charge;
    atoms.positions[slot] = atoms.metric.moved(origin, offset);
}

/// Builds the sites' positions from their parents'. One item a slot of `sites`.
struct PlaceSites {
    SiteLevel sites;

    LOCKSTEP_HD void operator()(int item) const {
        const int slot = sites.firstSlot + item;
        if (const SitePlan& plan = sites.planOf(slot); plan.level == sites.level) {
            const SiteLevel::Parents parents = sites.parentsOf(slot, plan);
            putSite(sites.atoms, slot, sites.atoms.positions[parents.slots[0]],
                    plan.rule.offset(parents.ij, parents.ik));
        }
    }
};

/// Spreads the sites' forces to their parents. One item a slot of `sites`.
struct SpreadSites {
    SiteLevel sites;
    StepContext context;  ///< Without global sums, faults go unreported.
    WideForce* fromSites;

    template <class Total>
    LOCKSTEP_HD void operator()(int item, Total& sums) const {
        const int slot = sites.firstSlot + item;
        const SitePlan& plan = sites.planOf(slot);
        if (plan.level != sites.level) {
            return;
        }
        const int size = sites.atoms.layout.groupSize;
        const Float3 force = forceWithSites(sites.atoms, fromSites, slot / size, slot % size);
        const SiteLevel::Parents parents = sites.parentsOf(slot, plan);
        const std::array<Float3, 3> shares = plan.rule.spread(parents.ij, parents.ik, force);
        // Atom i's share includes every term, so checking it catches any NaN.
        if (context.globalSums != nullptr &&
            !(sumOfMagnitudes(force) < kForceLimit && sumOfMagnitudes(shares[0]) < kForceLimit)) {
            context.report(FaultKind::ForceRange, slot);
        }
        LOCKSTEP_UNROLL
        for (int parent = 0; parent < 3; ++parent) {
            WideForce& total = fromSites[parents.slots[parent]];
            addAtomically(total.x, roundToInt64(shares[parent].x));
            addAtomically(total.y, roundToInt64(shares[parent].y));
            addAtomically(total.z, roundToInt64(shares[parent].z));
        }
        if constexpr (Total::kActive) {
            // The force tasks counted this force in the virial at the site's position. That needs a
            // correction unless the site is linear in its parents.
            SymmetricTensor virial;
            virial.addOuter(parents.ij, shares[1]);
            virial.addOuter(parents.ik, shares[2]);
            virial.addOuter(plan.rule.offset(parents.ij, parents.ik), -force);
            sums.addVirial(virial, -0.5F / sites.atoms.forceScale);
        }
    }
};

/// Moves the sites' forces to their parents in finished samples. One item a home slot.
struct SampleSites {
    SiteLevel sites;
    const WideForce* fromSites;
    AtomSample* samples;

    LOCKSTEP_HD void operator()(int slot) const {
        AtomSample& sample = samples[slot];
        if (sites.planOf(slot).level > 0) {
            sample.velocity = sample.force = {};
        } else {
            sample.force += fromSites[slot].as<float>() * (1 / sites.atoms.forceScale);
        }
    }
};

}  // namespace lockstep
