#pragma once

#include "decomposition/exchange.hpp"
#include "decomposition/partition.hpp"
#include "kernels/atoms/atom_data.hpp"
#include "kernels/atoms/spatial_sort_work.hpp"

namespace lockstep {

/// Notes where each group's unit is anchored, and so which rank owns it now. One item a home group.
struct FindOwners {
    AtomView atoms;
    const Domain* partition;
    std::uint32_t* keys;
    LongestLength* unitReach;

    LOCKSTEP_HD void operator()(int place) const {
        const int size = atoms.layout.groupSize;
        const GroupIdentity group = atoms.identities[place];
        const GroupShape& shape = atoms.shapes[group.shape];
        const Position anchor = atoms.positions[atoms.places[group.global + shape.unitOffset] * size];
        atoms.unitAnchors[place] = anchor;
        keys[place] = routeKey(rankAt(partition, ticksOf(anchor)), group.shape == atoms.solventShape);
        for (int member = 0; member < size && shape.atoms[member] != kFiller; ++member) {
            unitReach->include(
                length(atoms.metric().between(anchor, atoms.positions[place * size + member])));
        }
    }
};

/// Hands each unit to the rank whose domain it has entered, however far away.
class Migration {
public:
    /// `stream` is on the side of the state, and is that of `exchange`.
    Migration(const Communicator& ranks, Exchange& exchange, AtomData& atoms, const Stream& stream);

    /// Takes this rank's domain from `partition`, and leaves its groups unsorted and no halo. Returns the
    /// farthest that any atom of any rank is from its unit's anchor, in nm. Collective.
    float run(const Partition& partition);

private:
    const Communicator& ranks_;
    Exchange& exchange_;
    AtomData& atoms_;
    const Stream& stream_;
    Router router_;
    Buffer<Domain> partition_;
    Buffer<LongestLength> unitReach_;
    Buffer<SlotRecord> leaving_, arriving_;
};

}  // namespace lockstep
