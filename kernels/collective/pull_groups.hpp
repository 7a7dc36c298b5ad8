// The centres of mass of pull groups, and the sharing out of the forces on them.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/device/keyed_table.hpp"

namespace lockstep {

/// The sums over a group's atoms. A centre takes the first three, and a cylinder all.
using PullSums = Sums<8>;

struct PullMember {
    int globalSlot = 0;
    /// The sum that it is part of: a group's centre by the group's index, or after those a coordinate's
    /// cylinder.
    int run = 0;
    float weight = 0;  ///< Its weighted mass, over the mean in its group.
    /// The share of the group's weight in the members before this one, and in those up to and with it.
    double shareBefore = 0, shareThrough = 0;
};

struct PullGroupState {
    int referenceSlot = 0;  ///< Global.
    int members = 0;
    Position reference;  ///< Members count with their images nearest to this. It is set at each search.
    Position centre;
    Double3 force;
};

struct PullInputs {
    AtomView atoms;
    StepContext context;
    PullGroupState* groups;

    [[nodiscard]] LOCKSTEP_HD Float3 between(Position from, Position to) const {
        return atoms.nearestImage().of(atoms.metric().between(from, to));
    }
};

/// Lists the members that are at home, run by run. One item a home slot.
struct SelectMembers {
    AtomView atoms;
    KeyedView<PullMember> members;  ///< By global slot.
    int* cursors;                   ///< By run: where in `atHome` its next member goes.
    PullMember* atHome;             ///< If null, members are only counted.

    LOCKSTEP_HD void operator()(int slot) const {
        for (const PullMember& member : members[atoms.globalSlotOf(slot)]) {
            const int at = takeNextAtomically(cursors[member.run]);
            if (atHome != nullptr) {
                atHome[at] = member;
            }
        }
    }
};

/// Puts the position of a reference atom into its group's sums, on the rank that has it. One item a group.
struct OfferReference {
    PullInputs in;
    PullSums* sums;

    LOCKSTEP_HD void operator()(int group) const {
        if (const int slot = in.atoms.findAtHome(in.groups[group].referenceSlot); slot >= 0) {
            const Position position = in.atoms.positions[slot];
            sums[group].values = {position.x, position.y, position.z};
        }
    }
};

/// Sums the weighted vectors from one group's reference. One item a member at home.
struct SumCentre {
    PullInputs in;
    const PullMember* members;

    template <class Total>
    LOCKSTEP_HD void operator()(int index, Total& sums) const {
        if constexpr (Total::kActive) {
            const PullMember& member = members[index];
            const Position position = in.atoms.positions[in.atoms.findAtHome(member.globalSlot)];
            const Float3 moment = in.between(in.groups[member.run].reference, position) * member.weight;
            sums.add(0, moment.x);
            sums.add(1, moment.y);
            sums.add(2, moment.z);
        }
    }
};

/// Reads a group's sums, once they are over all domains, and clears them. One item a group.
struct TakeGroupSums {
    enum class Use { AtomAsReference, CentreAsReference, Centre };

    PullInputs in;
    PullSums* sums;
    Use use;

    LOCKSTEP_HD void operator()(int index) const {
        PullGroupState& group = in.groups[index];
        const PullSums& sum = sums[index];
        if (use == Use::AtomAsReference) {
            const auto ticks = [&](int axis) { return static_cast<std::uint32_t>(sum.values[axis]); };
            group.reference = {ticks(0), ticks(1), ticks(2)};
        } else if (group.members > 0) {
            const Double3 offset = Double3{sum[0], sum[1], sum[2]} * (1.0 / group.members);
            (use == Use::Centre ? group.centre : group.reference) =
                in.atoms.metric().movedFar(group.reference, offset.as<float>());
        }
        sums[index] = {};
    }
};

/// Shares the groups' forces out by weight. One item a member at home, of any group.
struct ShareGroupForce {
    PullInputs in;
    const PullMember* members;

    LOCKSTEP_HD void operator()(int index) const {
        const PullMember& member = members[index];
        const int slot = in.atoms.findAtHome(member.globalSlot);
        // Rounding each share by itself would err alike for every atom of a large group.
        const Double3 force = in.groups[member.run].force * in.atoms.forceScale;
        const auto upTo = [&](double share) {
            return WideForce{std::llrint(force.x * share), std::llrint(force.y * share),
                             std::llrint(force.z * share)};
        };
        const auto magnitude =
            static_cast<float>(sumOfMagnitudes(force) * (member.shareThrough - member.shareBefore));
        in.context.checkForce(magnitude, slot);
        if (magnitude < kForceLimit) {
            in.atoms.addToPairForce(Region::Interior, slot,
                                    upTo(member.shareThrough) - upTo(member.shareBefore), in.context);
        }
    }
};

}  // namespace lockstep
