#include "kernels/model/topology.hpp"

#include <algorithm>

#include "kernels/core/arithmetic.hpp"

namespace lockstep {

std::vector<int> Topology::moleculeCounts() const {
    std::vector<int> counts(moleculeTypes.size());
    for (const MoleculeBlock& block : blocks) {
        counts[block.type] += block.count;
    }
    return counts;
}

std::vector<double> Topology::atomTypeCounts() const {
    std::vector<double> counts(atomTypes);
    for (const MoleculeBlock& block : blocks) {
        for (const Atom& atom : moleculeTypes[block.type].atoms) {
            counts[atom.type] += block.count;
        }
    }
    return counts;
}

bool Topology::hasCharges() const {
    return sumOverAtoms([](const Atom& atom) {
               return square(atom.charge) + (atom.stateB ? square(atom.stateB->charge) : 0);
           }) > 0;
}

bool Topology::hasTerm(TermKind kind) const {
    return std::ranges::any_of(blocks, [&](const MoleculeBlock& block) {
        return block.count > 0 &&
               std::ranges::count(moleculeTypes[block.type].terms, kind, &BondedTerm::kind) > 0;
    });
}

std::int64_t Topology::bondedTermCount() const {
    std::int64_t count = 0;
    for (const MoleculeBlock& block : blocks) {
        count += block.count * std::ssize(moleculeTypes[block.type].terms);
    }
    return count;
}

double Topology::totalCharge() const {
    return sumOverAtoms([](const Atom& atom) { return atom.charge; });
}

double Topology::totalMass() const {
    return sumOverAtoms([](const Atom& atom) { return atom.mass; });
}

double Topology::sumOfSquaredCharges() const {
    return sumOverAtoms([](const Atom& atom) { return square(atom.charge); });
}

}  // namespace lockstep
