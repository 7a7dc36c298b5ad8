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

    const auto groupOf = [](const std::vector<std::uint8_t>& groups, int atom) -> std::uint16_t {
        return groups.empty() ? 0 : groups[atom];
    };
    positions.resize(layout.slots());
    velocities.resize(layout.slots());
    for (int slot = 0; slot < layout.slots(); ++slot) {
        const GroupIdentity group = identities[slot / size];
        places[group.global] = slot / size;
        if (const int atom = grouping.atomOfSlot[group.global * size + slot % size]; atom != kBlank) {
            const auto charge =
                static_cast<float>(grouping.atomOf(topology, group.shape, slot % size)->plainCharge());
            positions[slot] = system.box.toPosition(system.positions[atom], charge);
            velocities[slot] = {system.velocities[atom].as<float>(), groupOf(topology.couplingGroups, atom),
                                groupOf(topology.momentumGroups, atom)};
        }
    }
}

}  // namespace lockstep
