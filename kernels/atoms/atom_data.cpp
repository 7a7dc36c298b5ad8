#include "kernels/atoms/atom_data.hpp"

#include <algorithm>
#include <utility>

#include "kernels/model/force_scale.hpp"

namespace lockstep {
namespace {

struct InitialState {
    std::vector<GroupIdentity> identities;
    std::vector<int> places;
    std::vector<Position> positions;
    std::vector<Velocity> velocities;
};

InitialState layOut(const System& system, const Grouping& grouping) {
    const Topology& topology = system.topology;
    const auto groupOf = [](const std::vector<std::uint8_t>& groups, int atom) -> std::uint16_t {
        return groups.empty() ? 0 : groups[atom];
    };
    InitialState state{grouping.groups, std::vector<int>(grouping.groups.size()), {}, {}};
    std::ranges::stable_partition(state.identities,
                                  [&](GroupIdentity group) { return group.shape != grouping.solventShape; });
    int place = 0;
    for (const GroupIdentity& group : state.identities) {
        state.places[group.global] = place++;
        for (int member = 0; member < grouping.groupSize; ++member) {
            const int atom = grouping.atomOfSlot[group.global * grouping.groupSize + member];
            if (atom == kBlank) {
                state.positions.emplace_back();
                state.velocities.emplace_back();
                continue;
            }
            const auto charge = static_cast<float>(grouping.atomOf(topology, group.shape, member)->charge);
            state.positions.push_back(system.box.toPosition(system.positions[atom], charge));
            state.velocities.push_back({system.velocities[atom].as<float>(),
                                        groupOf(topology.couplingGroups, atom),
                                        groupOf(topology.momentumGroups, atom)});
        }
    }
    return state;
}

}  // namespace

template <class T>
AtomData::Mirrored<T> AtomData::mirror(const std::vector<T>& values, bool onBothSides) const {
    Mirrored<T> array;
    if (onBothSides || placement_.update == Side::Host) {
        array.host = Buffer<T>(onBothSides ? Memory::Pinned : Memory::Host, values.size());
        std::ranges::copy(values, array.host.data());
    }
    if (onBothSides || placement_.update == Side::Device) {
        array.device = Buffer<T>(deviceStream_, values);
    }
    return array;
}

/// Does nothing for an array that lives on one side only.
template <class T>
void AtomData::copyAcross(const Mirrored<T>& array, Side to) const {
    deviceStream_.copy(array.on(to), array.on(to == Side::Host ? Side::Device : Side::Host),
                       std::min(array.host.size(), array.device.size()));
}

template <class T>
std::vector<T> AtomData::fetch(const Mirrored<T>& array) const {
    return (placement_.update == Side::Host ? array.host : array.device).fetch(stream(placement_.update));
}

AtomData::AtomData(const System& system, const Grouping& grouping, const Placement& placement)
    : grouping_(grouping),
      placement_(placement),
      box_(system.box),
      atoms_(system.atoms()),
      layout_{grouping.groupSize, grouping.groupCount() - grouping.solventGroups, grouping.groupCount()},
      forceScale_(chooseForceScale(system)),
      hostStream_(Side::Host),
      deviceStream_(placement.uses(Side::Device) ? Side::Device : Side::Host) {
    const InitialState state = layOut(system, grouping);
    identities_ = mirror(state.identities, placement_.spansBothSides());
    places_ = mirror(state.places, placement_.spansBothSides());
    positions_ = mirror(state.positions, placement_.spansBothSides());
    velocities_ = mirror(state.velocities, false);
    pairForces_ = mirror(std::vector<FixedForce>(layout_.slots()), placement.pairs == otherSide());
    meshForces_ =
        mirror(std::vector<FixedForce>(placement.mesh ? layout_.slots() : 0), placement.mesh == otherSide());
    bondedForces_ = mirror(std::vector<WideForce>(placement.bonded ? layout_.soluteSlots() : 0),
                           placement.bonded == otherSide());
    tallies_ = mirror(std::vector<Tally>(1), placement_.spansBothSides());
}

AtomView AtomData::view(Side side) const {
    return {.layout = layout_,
            .metric = Metric(box_),
            .forceScale = forceScale_,
            .identities = identities_.on(side),
            .places = places_.on(side),
            .positions = positions_.on(side),
            .velocities = velocities_.on(side),
            .pairForces = pairForces_.on(side),
            .meshForces = meshForces_.on(side),
            .bondedForces = bondedForces_.on(side)};
}

StepContext AtomData::context(Side side, std::int64_t step, bool wantsEnergy) const {
    return {tallies_.on(side), static_cast<std::uint32_t>(step), wantsEnergy};
}

void AtomData::shareOrder() {
    copyAcross(identities_, otherSide());
    copyAcross(places_, otherSide());
}

void AtomData::sharePositions() {
    positionsReady_[static_cast<int>(placement_.update)].record(stream(placement_.update));
    if (placement_.spansBothSides()) {
        copyAcross(positions_, otherSide());
        positionsReady_[static_cast<int>(otherSide())].record(deviceStream_);
    }
}

void AtomData::collectForces() {
    copyAcross(pairForces_, placement_.update);
    copyAcross(meshForces_, placement_.update);
    copyAcross(bondedForces_, placement_.update);
    if (placement_.update == Side::Host) {
        deviceStream_.synchronize();
    }
}

Tally AtomData::takeTally() {
    Tally total;
    if (tallies_.device.size() > 0) {
        total = tallies_.device.fetch(deviceStream_).front();
        deviceStream_.clear(tallies_.device.data(), 1);
        deviceStream_.synchronize();
    }
    if (tallies_.host.size() > 0) {
        total.merge(std::exchange(*tallies_.host.data(), {}));
    }
    return total;
}

Snapshot AtomData::snapshot(std::int64_t step) const {
    const std::vector<GroupIdentity> identities = fetch(identities_);
    const std::vector<Position> positions = fetch(positions_);
    const std::vector<Velocity> velocities = fetch(velocities_);
    std::vector<FixedForce> pairForces = fetch(pairForces_);
    std::vector<FixedForce> meshForces = fetch(meshForces_);
    std::vector<WideForce> bondedForces = fetch(bondedForces_);
    const AtomView fetched{.layout = layout_,
                           .pairForces = pairForces.data(),
                           .meshForces = placement_.mesh ? meshForces.data() : nullptr,
                           .bondedForces = placement_.bonded ? bondedForces.data() : nullptr};

    Snapshot snapshot{step, box_, std::vector<Position>(atoms_), std::vector<Float3>(atoms_),
                      std::vector<Float3>(atoms_)};
    const int size = layout_.groupSize;
#pragma omp parallel for
    for (int slot = 0; slot < layout_.slots(); ++slot) {
        const int atom = grouping_.atomOfSlot[identities[slot / size].global * size + slot % size];
        if (atom != kBlank) {
            snapshot.positions[atom] = positions[slot];
            snapshot.velocities[atom] = velocities[slot].value;
            snapshot.forces[atom] = fetched.scaledForce(slot) * (1 / forceScale_);
        }
    }
    return snapshot;
}

int AtomData::atomInSlot(int slot) const {
    const int size = layout_.groupSize;
    const int* atoms = &grouping_.atomOfSlot[fetch(identities_)[slot / size].global * size];
    return atoms[slot % size] == kBlank ? atoms[0] : atoms[slot % size];
}

}  // namespace lockstep
