#include "kernels/perturbed/perturbed_pairs.hpp"

#include <algorithm>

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

}  // namespace

PerturbedPairs::PerturbedPairs(const Stream& stream, const AtomView& atoms, Region region,
                               const System& system, const Grouping& grouping)
    : atoms_(atoms),
      region_(region),
      potential_(MixedPotential::nonbonded(system)),
      shapeAtoms_(stream, shapeAtomsOf(system.topology, grouping)),
      exclusions_(stream, findExcludedGroups(system.topology, grouping)),
      table_(stream, tableOf(system.topology, system.interactions.coulombFactor)),
      types_(system.topology.atomTypes) {}

ListedPairs<MixStates> PerturbedPairs::at(const StepContext& context) const {
    return {{potential_.at(context.lambdas), shapeAtoms_.data(), table_.data(), types_},
            atoms_,
            context,
            region_,
            exclusions_.view()};
}

}  // namespace lockstep
