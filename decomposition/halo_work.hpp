// The halo's kernels. A *copy* is one home group as sent to one neighbour.
#pragma once

#include "decomposition/halo_shape.hpp"
#include "decomposition/routes.hpp"
#include "kernels/atoms/atom_view.hpp"

namespace lockstep {

/// Chooses the groups that each neighbour needs. One item for each neighbour and home group, with the group
/// running fastest.
struct SelectCopies {
    AtomView atoms;
    HaloShape shape;
    const Domain* neighbours;
    std::uint32_t* keys;

    LOCKSTEP_HD void operator()(int item) const {
        const Layout& layout = atoms.layout;
        const int place = item % layout.homeGroups;
        const Position anchor = atoms.unitAnchors[place];
        Int3 lowest{INT32_MAX, INT32_MAX, INT32_MAX};
        for (int member = 0; member < layout.groupSize; ++member) {
            const Int3 offset = ticksBetween(anchor, atoms.positions[place * layout.groupSize + member]);
            lowest = {std::min(lowest.x, offset.x), std::min(lowest.y, offset.y),
                      std::min(lowest.z, offset.z)};
        }
        const Domain& other = neighbours[item / layout.homeGroups];
        keys[item] =
            routeKey(shape.isNeeded(other, anchor, lowest) ? other.rankOf(other.cell) : other.ranks(),
                     !layout.isSolute(place));
    }
};

/// Empties each group's chain of copies. One item a home group.
struct ClearChains {
    int* firstCopy;

    LOCKSTEP_HD void operator()(int place) const { firstCopy[place] = -1; }
};

/// Links each copy into its group's chain. One item a copy. The order within a chain varies from run to run,
/// which does not change an integer sum.
struct ChainCopies {
    const int* items;
    int homeGroups;
    int* firstCopy;
    int* nextCopy;

    LOCKSTEP_HD void operator()(int copy) const {
        nextCopy[copy] = swapAtomically(firstCopy[items[copy] % homeGroups], copy);
    }
};

/// Packs positions for sending. One item a slot of the copies.
struct PackPositions {
    AtomView atoms;
    const int* items;
    Position* message;

    LOCKSTEP_HD void operator()(int item) const {
        const int size = atoms.layout.groupSize;
        message[item] = atoms.positions[items[item / size] % atoms.layout.homeGroups * size + item % size];
    }
};

/// Unpacks received positions. One item a halo slot. `arrivals` gives each halo group's index in the
/// messages.
struct UnpackPositions {
    AtomView atoms;
    const int* arrivals;
    const Position* message;

    LOCKSTEP_HD void operator()(int item) const {
        const int size = atoms.layout.groupSize;
        atoms.positions[atoms.layout.homeSlots() + item] =
            message[arrivals[item / size] * size + item % size];
    }
};

/// Packs the halo's forces for their return. One item a halo slot.
struct PackForces {
    AtomView atoms;
    const int* arrivals;
    FixedForce* message;

    LOCKSTEP_HD void operator()(int item) const {
        const int size = atoms.layout.groupSize;
        const WideForce force = atoms.boundaryForce(atoms.layout.homeGroups + item / size, item % size);
        message[arrivals[item / size] * size + item % size] =
            sumOfMagnitudes(force.as<float>()) < kForceLimit ? force.as<std::int32_t>() : overflowedForce();
    }
};

}  // namespace lockstep
