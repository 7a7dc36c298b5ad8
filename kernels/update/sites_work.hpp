#pragma once

#include "kernels/atoms/atom_sample.hpp"
#include "kernels/model/site_formulas.hpp"
#include "kernels/update/advance.hpp"

namespace lockstep {

/// An atom that a site is built on.
struct SiteParent {
    int groupOffset = 0;  ///< In global groups from the site's.
    int member = 0;
};

struct WeightedParent {
    SiteParent parent;
    float weight = 0;
};

/// The virtual site in one slot of a shape.
struct SitePlan {
    int level = 0;  ///< 0 for no site; else one more than the highest level of its parents.
    SiteRule rule;
    std::array<SiteParent, 4> parents{};       ///< As `ruleParentsOf` gives them.
    int firstWeighted = 0, endOfWeighted = 0;  ///< A centre's parents, in `SiteLevel::weighted`.
};

/// The sites of one level, among the home slots from `firstSlot` on. Their parents are in their unit, and so
/// at home too.
struct SiteLevel {
    AtomView atoms;
    const SitePlan* plans;  ///< By shape and member.
    const WeightedParent* weighted;
    int firstSlot;
    int level;

    struct Parents {
        std::array<int, 4> slots{};
        Float3 ij, ik, il;
    };

    [[nodiscard]] LOCKSTEP_HD const SitePlan& planOf(int slot) const {
        const int size = atoms.layout.groupSize;
        return plans[atoms.identities[slot / size].shape * size + slot % size];
    }

    /// The slot of a parent of the site in `slot`.
    [[nodiscard]] LOCKSTEP_HD int slotOf(int slot, SiteParent parent) const {
        const int size = atoms.layout.groupSize;
        return atoms.places[atoms.identities[slot / size].global + parent.groupOffset] * size + parent.member;
    }

    [[nodiscard]] LOCKSTEP_HD Parents parentsOf(int slot, const SitePlan& plan) const {
        std::array<int, 4> slots{};
        LOCKSTEP_UNROLL
        for (int parent = 0; parent < 4; ++parent) {
            slots[parent] = slotOf(slot, plan.parents[parent]);
        }
        const Position origin = atoms.positions[slots[0]];
        return {slots, atoms.metric().between(origin, atoms.positions[slots[1]]),
                atoms.metric().between(origin, atoms.positions[slots[2]]),
                atoms.metric().between(origin, atoms.positions[slots[3]])};
    }
};

/// Moves the site in `slot` to `offset` nm from `origin`.
LOCKSTEP_HD void putSite(const AtomView& atoms, int slot, Position origin, Float3 offset) {
    origin.charge = atoms.positions[slot].charge;
    atoms.positions[slot] = atoms.metric().moved(origin, offset);
}

/// Builds the sites' positions from their parents'. One item a slot of `sites`.
struct PlaceSites {
    SiteLevel sites;

    LOCKSTEP_HD void operator()(int item) const {
        const int slot = sites.firstSlot + item;
        const SitePlan& plan = sites.planOf(slot);
        if (plan.level != sites.level) {
            return;
        }
        if (plan.rule.kind == SiteKind::Centre) {
            placeCentre(slot, plan);
            return;
        }
        const SiteLevel::Parents parents = sites.parentsOf(slot, plan);
        putSite(sites.atoms, slot, sites.atoms.positions[parents.slots[0]],
                plan.rule.offset(parents.ij, parents.ik, parents.il));
    }

private:
    /// Each parent counts with its image nearest to the first.
    LOCKSTEP_HD void placeCentre(int slot, const SitePlan& plan) const {
        const AtomView& atoms = sites.atoms;
        const Position origin = atoms.positions[sites.slotOf(slot, plan.parents[0])];
        Float3 offset;
        for (int index = plan.firstWeighted + 1; index < plan.endOfWeighted; ++index) {
            const WeightedParent next = sites.weighted[index];
            const Float3 arm =
                atoms.metric().between(origin, atoms.positions[sites.slotOf(slot, next.parent)]);
            offset = multiplyAdd(atoms.nearestImage().of(arm), next.weight, offset);
        }
        putSite(atoms, slot, origin, offset);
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
        checkRange(slot, force);
        if (plan.rule.kind == SiteKind::Centre) {
            for (int index = plan.firstWeighted; index < plan.endOfWeighted; ++index) {
                const WeightedParent next = sites.weighted[index];
                pass(sites.slotOf(slot, next.parent), force * next.weight);
            }
            return;
        }
        const SiteLevel::Parents parents = sites.parentsOf(slot, plan);
        const std::array<Float3, 4> shares = plan.rule.spread(parents.ij, parents.ik, parents.il, force);
        checkRange(slot, shares[0]);  // Atom i's share includes every term, so this catches any NaN.
        LOCKSTEP_UNROLL
        for (int parent = 0; parent < 4; ++parent) {
            if (parent < 3 || plan.rule.hasFourParents()) {
                pass(parents.slots[parent], shares[parent]);
            }
        }
        if constexpr (Total::kActive) {
            // The force tasks counted this force in the virial at the site's position. That needs a
            // correction unless the site is linear in its parents.
            SymmetricTensor virial;
            virial.addOuter(parents.ij, shares[1]);
            virial.addOuter(parents.ik, shares[2]);
            virial.addOuter(parents.il, shares[3]);
            virial.addOuter(plan.rule.offset(parents.ij, parents.ik, parents.il), -force);
            sums.addVirial(virial, -0.5F / sites.atoms.forceScale);
        }
    }

private:
    LOCKSTEP_HD void checkRange(int slot, Float3 force) const {
        if (context.globalSums != nullptr && !(sumOfMagnitudes(force) < kForceLimit)) {
            context.report(FaultKind::ForceRange, slot);
        }
    }

    LOCKSTEP_HD void pass(int parentSlot, Float3 share) const {
        WideForce& total = fromSites[parentSlot];
        addAtomically(total.x, roundToInt64(share.x));
        addAtomically(total.y, roundToInt64(share.y));
        addAtomically(total.z, roundToInt64(share.z));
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
