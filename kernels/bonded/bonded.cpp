#include "kernels/bonded/bonded.hpp"

#include <algorithm>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

/// Every term of the system, sorted by kind so that the threads of a warp take one branch.
std::vector<PackedTerm> packTerms(const System& system, const Grouping& grouping) {
    const Topology& topology = system.topology;
    std::vector<PackedTerm> terms;
    int firstGroup = 0;
    topology.forEachMolecule([&](const MoleculeType& molecule, int /*firstAtom*/) {
        const MoleculeGroups& groups = grouping.molecules[&molecule - topology.moleculeTypes.data()];
        for (const BondedTerm& term : molecule.terms) {
            PackedTerm packed{.kind = term.kind};
            for (int atom = 0; atom < atomsInTerm(term.kind); ++atom) {
                const int slot = groups.slotOfAtom[term.atoms[atom]];
                packed.atoms[atom] =
                    4U * (firstGroup + slot / grouping.groupSize) + slot % grouping.groupSize;
            }
            std::ranges::transform(term.parameters, packed.parameters.begin(),
                                   [](double value) { return static_cast<float>(value); });
            if (term.kind == TermKind::Pair14) {
                packed.parameters[2] = static_cast<float>(
                    system.interactions.coulombFactor * topology.chargeScale14 *
                    molecule.atoms[term.atoms[0]].charge * molecule.atoms[term.atoms[1]].charge);
            }
            terms.push_back(packed);
        }
        firstGroup += groups.groups;
    });
    std::ranges::stable_sort(terms, {}, &PackedTerm::kind);
    return terms;
}

}  // namespace

Bonded::Bonded(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping)
    : stream_(stream), atoms_(atoms), terms_(stream, packTerms(system, grouping)) {}

void Bonded::compute(const StepContext& context) {
    stream_.clear(atoms_.bondedForces, atoms_.layout.soluteSlots());
    launchSumming(stream_, static_cast<int>(terms_.size()), ComputeTerm{atoms_, context, terms_.data()},
                  context.sums());
}

}  // namespace lockstep
