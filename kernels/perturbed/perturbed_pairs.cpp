#include "kernels/perturbed/perturbed_pairs.hpp"

#include <algorithm>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

std::vector<MixedAtom> shapeAtomsOf(const Topology& topology, const Grouping& grouping) {
    const auto narrow = [](NonbondedState state) {
        return AtomState{static_cast<float>(state.charge), state.type};
    };
    return grouping.tabulate(topology, [&](const Atom& atom) {
        return MixedAtom{atom.stateB ? MixedAtom::Kind::Perturbed : MixedAtom::Kind::Plain,
                         narrow(atom.in(EndState::A)), narrow(atom.in(EndState::B))};
    });
}

std::vector<PairState> tableOf(const Topology& topology, double coulombFactor) {
    std::vector<PairState> table(topology.lennardJonesTable.size());
    std::ranges::transform(topology.lennardJonesTable, table.begin(), [&](const LennardJones& pair) {
        return PairState{static_cast<float>(pair.c6), static_cast<float>(pair.c12),
                         static_cast<float>(coulombFactor)};
    });
    return table;
}

/// How many threads share a row. Perturbed atoms are usually few, so a GPU gives each entry a thread of its
/// own while it has threads to spare.
int lanesFor(const Stream& stream, int atoms) {
    constexpr int kEnoughThreads = 200'000;
    return stream.onDevice() ? std::clamp(kEnoughThreads / std::max(atoms, 1), 8, 256) : 8;
}

}  // namespace

PerturbedPairs::PerturbedPairs(const Stream& stream, const AtomView& atoms, Region region,
                               const System& system, const Grouping& grouping)
    : stream_(stream),
      atoms_(atoms),
      region_(region),
      perturbed_(system.topology, grouping),
      potential_(MixedPotential::nonbonded(system)),
      shapeAtoms_(stream, shapeAtomsOf(system.topology, grouping)),
      exclusions_(stream, findExcludedGroups(system.topology, grouping)),
      table_(stream, tableOf(system.topology, system.interactions.coulombFactor)),
      types_(system.topology.atomTypes) {}

void PerturbedPairs::findAtoms() {
    const int endPlace = region_ == Region::Interior ? atoms_.layout.homeGroups : atoms_.layout.endOfSolute;
    const std::vector<PerturbedSlot> found = perturbed_.find(stream_, atoms_, endPlace);
    std::vector<int> slots(found.size());
    std::ranges::transform(found, slots.begin(), &PerturbedSlot::slot);
    count_ = static_cast<int>(slots.size());
    slots_.reserve(stream_, count_);
    stream_.copy(slots_.data(), slots.data(), slots.size());
    stream_.synchronize();
}

void PerturbedPairs::compute(const Rows& rows, const StepContext& context) {
    const int lanes = lanesFor(stream_, count_);
    launchSumming(stream_, count_ * lanes,
                  SumPerturbedPairs{atoms_, context, region_, rows, slots_.data(), lanes,
                                    potential_.at(context.lambdas), shapeAtoms_.data(), exclusions_.view(),
                                    table_.data(), types_},
                  context.sums());
}

}  // namespace lockstep
