#include "kernels/bonded/bonded.hpp"

#include <algorithm>
#include <utility>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

/// For each shape, the terms whose first atom it holds.
std::vector<std::vector<PackedTerm>> termsByShape(const System& system, const Grouping& grouping) {
    const Topology& topology = system.topology;
    const int size = grouping.groupSize;
    std::vector<std::vector<PackedTerm>> terms(grouping.shapes.size());
    for (std::size_t type = 0; type < topology.moleculeTypes.size(); ++type) {
        const MoleculeType& molecule = topology.moleculeTypes[type];
        const MoleculeGroups& groups = grouping.molecules[type];
        if (groups.groups == 0) {
            continue;
        }
        for (const BondedTerm& term : molecule.terms) {
            const int ownGroup = groups.slotOfAtom[term.atoms[0]] / size;
            PackedTerm packed{.kind = term.kind};
            for (int atom = 0; atom < formOf(term.kind).atoms; ++atom) {
                const int slot = groups.slotOfAtom[term.atoms[atom]];
                packed.atoms[atom] = 4 * (slot / size - ownGroup) + slot % size;
            }
            std::ranges::transform(term.parameters, packed.parameters.begin(),
                                   [](double value) { return static_cast<float>(value); });
            if (term.kind == TermKind::Pair14) {
                packed.parameters[2] = static_cast<float>(
                    system.interactions.coulombFactor * topology.chargeScale14 *
                    molecule.atoms[term.atoms[0]].charge * molecule.atoms[term.atoms[1]].charge);
            }
            terms[groups.firstShape + ownGroup].push_back(packed);
        }
    }
    return terms;
}

std::vector<MapNode> packMaps(const CorrectionMaps& maps) {
    const double degrees = 360.0 / std::max(maps.side, 1);
    std::vector<MapNode> nodes(maps.nodes.size());
    std::ranges::transform(maps.nodes, nodes.begin(), [&](const std::array<double, 4>& node) {
        return MapNode{static_cast<float>(node[0]), static_cast<float>(node[1] * degrees),
                       static_cast<float>(node[2] * degrees), static_cast<float>(node[3] * square(degrees))};
    });
    return nodes;
}

}  // namespace

Bonded::Bonded(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping)
    : stream_(stream),
      atoms_(atoms),
      shapeTerms_(stream, termsByShape(system, grouping)),
      cursors_(stream, kTermKinds),
      mapNodes_(stream, packMaps(system.topology.correctionMaps)),
      mapSide_(system.topology.correctionMaps.side) {}

int Bonded::selectTerms() {
    // Counting first lets each kind have a run of its own, so that the threads of a warp take one branch.
    const auto select = [&](PackedTerm* local) {
        launch(stream_, atoms_.layout.endOfSolute - atoms_.layout.firstSolute,
               SelectTerms{atoms_, shapeTerms_.view(), cursors_.data(), local});
        return cursors_.fetch(stream_);
    };
    stream_.clear(cursors_.data(), kTermKinds);
    std::vector<int> starts = select(nullptr);
    localCount_ = 0;
    for (int& start : starts) {
        localCount_ += std::exchange(start, localCount_);
    }
    localTerms_.reserve(stream_, localCount_);
    stream_.copy(cursors_.data(), starts.data(), kTermKinds);
    select(localTerms_.data());
    return localCount_;
}

void Bonded::compute(const StepContext& context) {
    stream_.clear(atoms_.bondedForces, atoms_.layout.soluteSlots());
    launchSumming(stream_, localCount_,
                  ComputeTerm{atoms_, context, localTerms_.data(), mapNodes_.data(), mapSide_},
                  context.sums());
}

}  // namespace lockstep
