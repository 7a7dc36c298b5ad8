#include "kernels/model/topology.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "kernels/core/arithmetic.hpp"

namespace lockstep {

std::vector<BondedTerm> MoleculeType::perturbedExclusions() const {
    std::vector<BondedTerm> pairs;
    for (int atom = 0; atom < size(); ++atom) {
        if (!atoms[atom].hasPerturbedCharge()) {
            continue;
        }
        for (const int other : exclusions[atom]) {
            if (atoms[other].hasPerturbedCharge() ? atom < other : atoms[other].charge != 0) {
                pairs.push_back({TermKind::PerturbedExclusion, {atom, other}});
            }
        }
    }
    return pairs;
}

std::vector<int> Topology::moleculeCounts() const {
    std::vector<int> counts(moleculeTypes.size());
    for (const MoleculeBlock& block : blocks) {
        counts[block.type] += block.count;
    }
    return counts;
}

std::vector<double> Topology::atomTypeCounts(EndState state) const {
    std::vector<double> counts(atomTypes);
    for (const MoleculeBlock& block : blocks) {
        for (const Atom& atom : moleculeTypes[block.type].atoms) {
            counts[atom.in(state).type] += block.count;
        }
    }
    return counts;
}

double LennardJones::wallRadius(double energy) const {
    return c12 > 0 ? std::pow(c12 / (4 * energy + square(c6) / c12), 1.0 / 12) : 0;
}

double LennardJones::wallForce(double energy) const {
    return c12 > 0 ? 6 * c12 / std::pow(wallRadius(energy), 13) : 0;
}

std::vector<int> Topology::typesInUse() const {
    const std::vector<double> countsA = atomTypeCounts(EndState::A);
    const std::vector<double> countsB = atomTypeCounts(EndState::B);
    std::vector<int> types;
    for (int type = 0; type < atomTypes; ++type) {
        if (countsA[type] + countsB[type] > 0) {
            types.push_back(type);
        }
    }
    return types;
}

bool Topology::hasCharges() const {
    return sumOfSquaredCharges(EndState::A) + sumOfSquaredCharges(EndState::B) > 0;
}

bool Topology::hasPerturbedAtoms() const {
    return sumOverAtoms([](const Atom& atom) { return atom.stateB ? 1 : 0; }) > 0;
}

bool Topology::hasPerturbedCharges() const {
    return sumOverAtoms([](const Atom& atom) { return atom.hasPerturbedCharge() ? 1 : 0; }) > 0;
}

bool Topology::hasTerm(TermKind kind) const {
    const auto holds = [&](const std::vector<BondedTerm>& terms) {
        return std::ranges::count(terms, kind, &BondedTerm::kind) > 0;
    };
    return holds(intermolecularTerms) || std::ranges::any_of(blocks, [&](const MoleculeBlock& block) {
               return block.count > 0 && holds(moleculeTypes[block.type].terms);
           });
}

std::vector<std::vector<int>> Topology::skippedPairsOf(const MoleculeType& molecule) const {
    const auto interact = [&](int first, int second) {
        return std::ranges::any_of(std::array{EndState::A, EndState::B}, [&](EndState state) {
            const NonbondedState a = molecule.atoms[first].in(state);
            const NonbondedState b = molecule.atoms[second].in(state);
            const LennardJones& pair = lennardJones(a.type, b.type);
            return a.charge * b.charge != 0 || pair.c6 != 0 || pair.c12 != 0;
        });
    };
    std::vector<std::vector<int>> skipped = molecule.exclusions;
    // Centres that coincide have the same root: their lowest parent, or else its root if that is a centre.
    std::vector<std::vector<int>> centresOn(molecule.size());
    std::vector<int> rootOf(molecule.size());
    std::iota(rootOf.begin(), rootOf.end(), 0);
    for (const VirtualSite& site : molecule.sites) {
        if (site.kind != SiteKind::Centre) {
            continue;
        }
        const int centre = site.atoms[0];
        const int root = rootOf[centre] = rootOf[std::ranges::min(site.parents())];
        std::vector<int> near = centresOn[root];
        near.push_back(root);
        for (const int other : near) {
            if (!interact(centre, other)) {
                skipped[centre].push_back(other);
                skipped[other].push_back(centre);
            }
        }
        centresOn[root].push_back(centre);
    }
    return skipped;
}

bool Topology::hasHarmonicPositionRestraints() const {
    return std::ranges::any_of(positionRestraints, [](const auto& one) { return !one.flatRadius; });
}

bool Topology::hasFlatBottomedRestraints() const {
    return std::ranges::any_of(positionRestraints,
                               [](const auto& one) { return one.flatRadius.has_value(); });
}

bool Topology::hasOutsideTermsOn(int moleculeType) const {
    std::vector<int> blockEnds;
    int end = 0;
    for (const MoleculeBlock& block : blocks) {
        end += block.count * moleculeTypes[block.type].size();
        blockEnds.push_back(end);
    }
    const auto isOfType = [&](int atom) {
        return blocks[std::ranges::upper_bound(blockEnds, atom) - blockEnds.begin()].type == moleculeType;
    };
    return std::ranges::any_of(positionRestraints, isOfType, &PositionRestraint::atom) ||
           std::ranges::any_of(intermolecularTerms, [&](const BondedTerm& term) {
               return std::any_of(term.atoms.begin(), term.atoms.begin() + formOf(term.kind).atoms, isOfType);
           });
}

std::int64_t Topology::bondedTermCount() const {
    std::int64_t count = std::ssize(intermolecularTerms);
    for (const MoleculeBlock& block : blocks) {
        const MoleculeType& molecule = moleculeTypes[block.type];
        count += block.count * (std::ssize(molecule.terms) + std::ssize(molecule.perturbedExclusions()));
    }
    return count;
}

double Topology::totalCharge(EndState state) const {
    return sumOverAtoms([&](const Atom& atom) { return atom.in(state).charge; });
}

double Topology::totalMass() const {
    return sumOverAtoms([](const Atom& atom) { return atom.mass; });
}

double Topology::sumOfSquaredCharges(EndState state) const {
    return sumOverAtoms([&](const Atom& atom) { return square(atom.in(state).charge); });
}

}  // namespace lockstep
