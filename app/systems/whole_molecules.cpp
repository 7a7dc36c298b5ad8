#include "app/systems/whole_molecules.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep {
namespace {

/// The links that are sure to be short.
std::vector<AtomPair> bondedPairs(const MoleculeType& molecule) {
    std::vector<AtomPair> pairs;
    for (const BondedTerm& term : molecule.terms) {
        if (term.isChemicalBond()) {
            pairs.push_back({term.atoms[0], term.atoms[1]});
        }
    }
    for (const Constraint& constraint : molecule.constraints) {
        pairs.push_back(constraint.atoms);
    }
    for (const Settle& settle : molecule.settles) {
        pairs.push_back({settle.atoms[0], settle.atoms[1]});
        pairs.push_back({settle.atoms[0], settle.atoms[2]});
    }
    for (const VirtualSite& site : molecule.sites) {
        pairs.push_back({site.atoms[0], site.atoms[1]});
    }
    return pairs;
}

std::vector<std::vector<int>> neighboursBy(const std::vector<AtomPair>& pairs, int atoms) {
    std::vector<std::vector<int>> neighbours(atoms);
    for (const auto [a, b] : pairs) {
        neighbours[a].push_back(b);
        neighbours[b].push_back(a);
    }
    return neighbours;
}

/// Puts `atom` beside `anchor`.
struct Attachment {
    int atom, anchor;
};

/// The order in which to make a molecule whole. It follows the bonds, so that each anchor is placed before it
/// is used. A piece with no bond to the rest is reached by another link, or else starts beside the preceding
/// atom.
std::vector<Attachment> placementOrder(const MoleculeType& molecule) {
    const std::vector<std::vector<int>> bonded = neighboursBy(bondedPairs(molecule), molecule.size());
    const std::vector<std::vector<int>> linked = neighboursBy(linkedPairs(molecule), molecule.size());
    std::vector<bool> isPlaced(molecule.size());
    std::vector<Attachment> order;
    const auto place = [&](int atom, int anchor) {
        if (!isPlaced[atom]) {
            isPlaced[atom] = true;
            order.push_back({atom, anchor});
        }
    };
    std::size_t nextByBond = 0;
    std::size_t nextByLink = 0;
    for (int start = 0; start < molecule.size(); ++start) {
        place(start, std::max(start - 1, 0));
        while (nextByLink < order.size()) {
            const bool byBond = nextByBond < order.size();
            const int anchor = order[byBond ? nextByBond++ : nextByLink++].atom;
            for (const int neighbour : (byBond ? bonded : linked)[anchor]) {
                place(neighbour, anchor);
            }
        }
    }
    return order;
}

}  // namespace

std::vector<AtomPair> linkedPairs(const MoleculeType& molecule) {
    std::vector<AtomPair> pairs = bondedPairs(molecule);
    for (const VirtualSite& site : molecule.sites) {
        for (const int parent : site.parents().subspan(1)) {
            pairs.push_back({site.atoms[1], parent});
        }
    }
    for (const BondedTerm& term : molecule.terms) {
        for (int member = 1; member < formOf(term.kind).atoms; ++member) {
            pairs.push_back({term.atoms[member - 1], term.atoms[member]});
        }
    }
    return pairs;
}

Int3 boxesIn(Double3 separation, const Box& box) {
    const Double3 boxes = box.vectors.inverse().rowTimes(separation);
    return Double3{std::round(boxes.x), std::round(boxes.y), std::round(boxes.z)}.as<int>();
}

std::vector<Double3> withWholeMolecules(const Topology& topology, const Box& box,
                                        std::vector<Double3> positions) {
    std::vector<std::vector<Attachment>> orders(topology.moleculeTypes.size());
    std::ranges::transform(topology.moleculeTypes, orders.begin(), placementOrder);
    const Triangle<double> toFractions = box.vectors.inverse();
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (const auto [atom, anchor] : orders[&molecule - topology.moleculeTypes.data()]) {
            Double3& position = positions[firstAtom + atom];
            const Double3 boxes = toFractions.rowTimes(position - positions[firstAtom + anchor]);
            position -= box.vectors.rowTimes({std::round(boxes.x), std::round(boxes.y), std::round(boxes.z)});
        }
    });
    return positions;
}

}  // namespace lockstep
