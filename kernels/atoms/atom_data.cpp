#include "kernels/atoms/atom_data.hpp"

#include <algorithm>
#include <utility>

#include "kernels/atoms/initial_state.hpp"
#include "kernels/atoms/spatial_sort_work.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

/// The charges that an electric field acts on: those of state A, which perturbed atoms' positions do not
/// carry.
std::vector<float> fieldChargesOf(const System& system, const Grouping& grouping) {
    const auto isOff = [](const ElectricField& field) { return field.amplitude == 0; };
    if (std::ranges::all_of(system.interactions.electricField, isOff) ||
        !system.topology.hasPerturbedCharges()) {
        return {};
    }
    return grouping.tabulate(system.topology,
                             [](const Atom& atom) { return static_cast<float>(atom.charge); });
}

}  // namespace

template <class T>
void AtomData::reserve(Mirrored<T>& array, std::size_t size) const {
    if (array.onBothSides || placement_.update == Side::Host) {
        array.host.grow(array.onBothSides ? Memory::Pinned : Memory::Host, size, hostStream_);
    }
    if (array.onBothSides || placement_.update == Side::Device) {
        array.device.grow(Memory::Device, size, boundaryStream_);
    }
}

template <class T>
void AtomData::fill(Mirrored<T>& array, const std::vector<T>& values) const {
    reserve(array, values.size());
    for (const Side side : {Side::Host, Side::Device}) {
        if (array.on(side) != nullptr) {
            stream(side, Region::Interior).copy(array.on(side), values.data(), values.size());
            stream(side, Region::Interior).synchronize();
        }
    }
}

/// Copies part of `array` to the side `to`. Does nothing for an array that lives on one side only.
template <class T>
void AtomData::copyAcross(const Mirrored<T>& array, Side to, Region region, int first, int count) const {
    if (array.onBothSides) {
        const Side from = to == Side::Host ? Side::Device : Side::Host;
        stream(Side::Device, region).copy(array.on(to) + first, array.on(from) + first, count);
    }
}

AtomData::AtomData(const System& system, const Grouping& grouping, float forceScale,
                   const Placement& placement, const Domain& domain, bool overlap, Priority interior)
    : system_(system),
      grouping_(grouping),
      placement_(placement),
      overlap_(overlap),
      bondsSolvent_(grouping.solventShape >= 0 &&
                    system.topology.hasOutsideTermsOn(grouping.shapes[grouping.solventShape].moleculeType)),
      hostStream_(Side::Host),
      interiorStream_(placement.uses(Side::Device) ? Side::Device : Side::Host, interior),
      boundaryStream_(interiorStream_.side(), Priority::High),
      clock_(stream(placement.update, Region::Interior)) {
    shapes_.onBothSides = places_.onBothSides = identities_.onBothSides = unitAnchors_.onBothSides =
        positions_.onBothSides = sums_.onBothSides = geometry_.onBothSides = placement.spansBothSides();
    interiorForces_.onBothSides = placement.pairs == otherSide();
    boundaryForces_.onBothSides = placement.pairs == otherSide() && domain.ranks() > 1;
    meshForces_.onBothSides = placement.mesh == otherSide();
    bondedForces_.onBothSides = placement.bonded == otherSide();

    const InitialState state(system, grouping, domain);
    fill(shapes_, grouping.shapes);
    fill(fieldCharges_, fieldChargesOf(system, grouping));
    fill(places_, state.places);
    fill(identities_, state.identities);
    fill(positions_, state.positions);
    fill(velocities_, state.velocities);
    fill(sums_, std::vector<GlobalSums>(1));
    if (interiorStream_.onDevice()) {
        deviceSumsOnHost_ = {Memory::Pinned, 1};
    }
    views_.fill({.domain = domain,

                 .forceScale = forceScale,
                 .solventShape = grouping.solventShape});
    setBox(system.box);
    setLayout(state.layout);
}

const Stream& AtomData::stream(Side side, Region region) const {
    if (side == Side::Host) {
        return hostStream_;
    }
    return region == Region::Boundary && overlap_ ? boundaryStream_ : interiorStream_;
}

StepContext AtomData::context(Side side, std::int64_t step, bool wantsEnergy) const {
    return clock_.contextAt(step, side, sums_.on(side), wantsEnergy, system_.lambdasAt(step));
}

void AtomData::setLayout(const Layout& layout) {
    for (AtomView& view : views_) {
        view.layout = layout;
        view.firstBonded = bondsSolvent_ ? 0 : layout.firstSolute;
        view.endOfBonded = bondsSolvent_ ? layout.groups : layout.endOfSolute;
    }
    reserve(identities_, layout.groups);
    reserve(unitAnchors_, layout.groups);
    reserve(positions_, layout.slots());
    reserve(velocities_, layout.slots());
    reserve(interiorForces_, layout.homeSlots());
    reserve(boundaryForces_, views_[0].domain.ranks() > 1 ? layout.slots() : 0);
    reserve(meshForces_, placement_.mesh ? layout.homeSlots() : 0);
    reserve(bondedForces_, placement_.bonded ? views_[0].bondedSlots() : 0);
    for (const Side side : {Side::Host, Side::Device}) {
        AtomView& view = views_[static_cast<int>(side)];
        view.shapes = shapes_.on(side);
        view.fieldCharges = fieldCharges_.on(side);
        view.places = places_.on(side);
        view.identities = identities_.on(side);
        view.unitAnchors = unitAnchors_.on(side);
        view.positions = positions_.on(side);
        view.velocities = velocities_.on(side);
        view.interiorForces = interiorForces_.on(side);
        view.boundaryForces = boundaryForces_.on(side);
        view.meshForces = meshForces_.on(side);
        view.bondedForces = bondedForces_.on(side);
    }
}

void AtomData::setBox(const Box& box) {
    fill(geometry_, {Geometry(box)});
    for (const Side side : {Side::Host, Side::Device}) {
        views_[static_cast<int>(side)].box = box;
        views_[static_cast<int>(side)].geometry = geometry_.on(side);
    }
}

void AtomData::noteBox(const Box& box) {
    if (geometry_.onBothSides) {
        setBox(box);
    } else {
        views_[static_cast<int>(placement_.update)].box = box;
    }
}

void AtomData::widenForces(int bits) {
    for (AtomView& view : views_) {
        view.forceScale = std::ldexp(view.forceScale, -bits);
        view.widening += bits;
    }
}

void AtomData::setDomain(const Domain& domain) {
    for (AtomView& view : views_) {
        view.domain = domain;
    }
}

void AtomData::setField(Double3 field) {
    AtomView& view = views_[static_cast<int>(placement_.update)];
    view.field = (field * view.forceScale).as<float>();
}

void AtomData::setReturnedForces(const ReturnedForces& returned) {
    views_[static_cast<int>(placement_.update)].returned = returned;
}

void AtomData::finishRepartition() {
    copyAcross(identities_, otherSide(), Region::Boundary, 0, layout().groups);
    copyAcross(unitAnchors_, otherSide(), Region::Boundary, 0, layout().groups);
    copyAcross(positions_, otherSide(), Region::Boundary, 0, layout().slots());
    stream(Side::Device, Region::Boundary).synchronize();
    // To copy the places would take time in proportion to the whole system.
    if (places_.onBothSides) {
        launch(stream(otherSide(), Region::Boundary), layout().groups, NotePlaces{view(otherSide())});
        stream(otherSide(), Region::Boundary).synchronize();
    }
}

void AtomData::sharePositions(Region region) {
    if (region == Region::Interior) {
        homePositionsReady_[static_cast<int>(placement_.update)].record(stream(placement_.update, region));
    }
    if (!placement_.spansBothSides()) {
        return;
    }
    if (region == Region::Interior) {
        // Bonded terms alone need only the atoms that they act on.
        const bool needsAll = placement_.pairs == otherSide() || placement_.mesh == otherSide();
        const int first = needsAll ? 0 : views_[0].firstBonded * layout().groupSize;
        copyAcross(positions_, otherSide(), region, first, layout().homeSlots() - first);
        homePositionsReady_[static_cast<int>(otherSide())].record(interiorStream_);
    } else if (layout().haloSlots() > 0) {
        copyAcross(positions_, otherSide(), region, layout().homeSlots(), layout().haloSlots());
        haloPositionsCopied_.record(stream(Side::Device, region));
    }
}

void AtomData::waitForPositions(const Stream& stream, Region region) const {
    stream.wait(homePositionsReady_[static_cast<int>(stream.side())]);
    if (region == Region::Boundary && stream.side() != placement_.update) {
        stream.wait(haloPositionsCopied_);
    }
}

void AtomData::collectForces(Region region) const {
    if (region == Region::Interior) {
        copyAcross(interiorForces_, placement_.update, region, 0, layout().homeSlots());
        copyAcross(meshForces_, placement_.update, region, 0, layout().homeSlots());
    } else {
        copyAcross(boundaryForces_, placement_.update, region, 0, layout().slots());
        copyAcross(bondedForces_, placement_.update, region, 0, views_[0].bondedSlots());
    }
    if (placement_.update == Side::Host) {
        stream(Side::Device, region).synchronize();
    }
}

GlobalSums AtomData::takeSums(const std::function<void()>& meanwhile) {
    GlobalSums total;
    if (sums_.device.size() > 0) {
        interiorStream_.copy(deviceSumsOnHost_.data(), sums_.device.data(), 1);
        interiorStream_.clear(sums_.device.data(), 1);
        sumsCleared_.record(interiorStream_);
        meanwhile();
        sumsCleared_.synchronize();
        total = *deviceSumsOnHost_.data();
    }
    if (sums_.host.size() > 0) {
        total.merge(std::exchange(*sums_.host.data(), {}));
    }
    return total;
}

int AtomData::atomInSlot(int slot) const {
    const int size = grouping_.groupSize;
    const Stream& reader = stream(placement_.update, Region::Interior);
    GroupIdentity group;
    reader.copy(&group, identities_.on(placement_.update) + slot / size, 1);
    reader.synchronize();
    const int* atoms = &grouping_.atomOfSlot[group.global * size];
    return atoms[slot % size] == kFiller ? atoms[0] : atoms[slot % size];
}

}  // namespace lockstep
