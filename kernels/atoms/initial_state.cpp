#include "kernels/atoms/initial_state.hpp"

#include <algorithm>

namespace lockstep {

InitialState::InitialState(const System& system, const Grouping& grouping, const Domain& domain)
    : places(grouping.groups.size()) {
    const Topology& topology = system.topology;
    const int size = grouping.groupSize;
    std::ranges::copy_if(grouping.groups, std::back_inserter(identities), [&](GroupIdentity group) {
        const int anchor =
            grouping.atomOfSlot[(group.global + grouping.shapes[group.shape].unitOffset) * size];
        return domain.contains(system.box.toPosition(system.positions[anchor], 0));
    });
    const auto solute = std::ranges::stable_partition(
        identities, [&](GroupIdentity group) { return group.shape == grouping.solventShape; });
    layout = Layout::ofHome(size, static_cast<int>(identities.size()),
                            static_cast<int>(identities.size() - solute.size()));

    const auto groupOf = [](const std::vector<std::uint8_t>& groups, int atom) -> std::uint8_t {
        return groups.empty() ? 0 : groups[atom];
    };
    positions.resize(layout.slots());
    velocities.resize(layout.slots());
    for (int slot = 0; slot < layout.slots(); ++slot) {
        const GroupIdentity group = identities[slot / size];
        places[group.global] = slot / size;
        if (const int atom = grouping.atomOfSlot[group.global * size + slot % size]; atom != kFiller) {
            const auto charge =
                static_cast<float>(grouping.atomOf(topology, group.shape, slot % size)->plainCharge());
            positions[slot] = system.box.toPosition(system.positions[atom], charge);
            velocities[slot] = {system.velocities[atom].as<float>(), groupOf(topology.couplingGroups, atom),
                                groupOf(topology.momentumGroups, atom),
                                groupOf(topology.accelerationGroups, atom),
                                groupOf(topology.frozenAxes, atom)};
        }
    }
}

void restoreAtoms(const Stream& stream, const AtomView& atoms, const Grouping& grouping,
                  const Snapshot& state) {
    const int size = grouping.groupSize;
    std::vector<GroupIdentity> identities(atoms.layout.homeGroups);
    std::vector<Position> positions(atoms.layout.homeSlots());
    std::vector<Velocity> velocities(positions.size());
    stream.copy(identities.data(), atoms.identities, identities.size());
    stream.copy(positions.data(), atoms.positions, positions.size());
    stream.copy(velocities.data(), atoms.velocities, velocities.size());
    stream.synchronize();
    for (int slot = 0; slot < atoms.layout.homeSlots(); ++slot) {
        if (const int atom = grouping.atomOfSlot[identities[slot / size].global * size + slot % size];
            atom != kFiller) {
            const Position saved = state.positions[atom];
            positions[slot] = {saved.x, saved.y, saved.z, positions[slot].charge};
            velocities[slot].value = state.velocities[atom];
        }
    }
    stream.copy(atoms.positions, positions.data(), positions.size());
    stream.copy(atoms.velocities, velocities.data(), velocities.size());
    stream.synchronize();
}

}  // namespace lockstep
