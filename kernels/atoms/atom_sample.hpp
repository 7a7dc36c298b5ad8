// From the ranks' home atoms to a snapshot in global order.
#pragma once

#include <vector>

#include "kernels/atoms/atom_view.hpp"
#include "kernels/model/snapshot.hpp"

namespace lockstep {

struct AtomSample {
    Position position;
    Float3 velocity, force;
    int globalSlot = 0;
};

/// Copies out the state and force of each home atom. One item a home slot.
struct SampleAtoms {
    AtomView atoms;
    AtomSample* samples;

    LOCKSTEP_HD void operator()(int slot) const {
        const int size = atoms.layout.groupSize;
        samples[slot] = {atoms.positions[slot], atoms.velocities[slot].value,
                         atoms.scaledForce(slot / size, slot % size) * (1 / atoms.forceScale),
                         atoms.identities[slot / size].global * size + slot % size};
    }
};

inline Snapshot assembleSnapshot(std::int64_t step, const System& system, const Grouping& grouping,
                                 const std::vector<std::vector<AtomSample>>& samplesByRank) {
    const auto atoms = static_cast<std::size_t>(system.atoms());
    Snapshot snapshot{step, system.box, std::vector<Position>(atoms), std::vector<Float3>(atoms),
                      std::vector<Float3>(atoms)};
    for (const std::vector<AtomSample>& samples : samplesByRank) {
        for (const AtomSample& sample : samples) {
            if (const int atom = grouping.atomOfSlot[sample.globalSlot]; atom != kFiller) {
                snapshot.positions[atom] = sample.position;
                snapshot.velocities[atom] = sample.velocity;
                snapshot.forces[atom] = sample.force;
            }
        }
    }
    return snapshot;
}

}  // namespace lockstep
