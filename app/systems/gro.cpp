#include "app/systems/gro.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <iterator>

namespace lockstep {
namespace {

std::vector<std::vector<int>> bondedNeighbours(const MoleculeType& molecule) {
    std::vector<std::vector<int>> neighbours(molecule.size());
    const auto join = [&](int a, int b) {
        neighbours[a].push_back(b);
        neighbours[b].push_back(a);
    };
    for (const BondedTerm& term : molecule.terms) {
        if (term.isChemicalBond()) {
            join(term.atoms[0], term.atoms[1]);
        }
    }
    for (const Constraint& constraint : molecule.constraints) {
        join(constraint.atoms[0], constraint.atoms[1]);
    }
    for (const Settle& settle : molecule.settles) {
        join(settle.atoms[0], settle.atoms[1]);
        join(settle.atoms[0], settle.atoms[2]);
    }
    return neighbours;
}

/// Puts `atom` beside `anchor`.
struct Placement {
    int atom, anchor;
};

/// Walks along the bonds, so that each anchor is placed before it is used. A piece with no bond to the rest
/// starts beside the atom that precedes it.
std::vector<Placement> placementOrder(const MoleculeType& molecule) {
    const std::vector<std::vector<int>> neighbours = bondedNeighbours(molecule);
    std::vector<bool> isPlaced(molecule.size());
    std::vector<Placement> order;
    const auto place = [&](int atom, int anchor) {
        if (!isPlaced[atom]) {
            isPlaced[atom] = true;
            order.push_back({atom, anchor});
        }
    };
    std::size_t next = 0;
    for (int start = 0; start < molecule.size(); ++start) {
        place(start, std::max(start - 1, 0));
        for (; next < order.size(); ++next) {
            const int anchor = order[next].atom;
            for (const int neighbour : neighbours[anchor]) {
                place(neighbour, anchor);
            }
        }
    }
    return order;
}

/// GROMACS keeps the residue numbers of molecules that have several residues, and counts all other molecules
/// on from the highest of those.
std::int64_t highestKeptResidue(const Topology& topology) {
    int highest = 0;
    for (const MoleculeType& molecule : topology.moleculeTypes) {
        if (molecule.residues.size() > 1) {
            highest = std::max(highest, std::ranges::max(molecule.residues, {}, &Residue::number).number);
        }
    }
    return highest;
}

std::string formatBox(const Box& box) {
    const Triangle<double>& v = box.vectors;
    std::string line = fmt::format(" {:9.5f} {:9.5f} {:9.5f}", v.xx, v.yy, v.zz);
    if (!box.isRectangular()) {
        for (const double element : {0.0, 0.0, v.yx, 0.0, v.zx, v.zy}) {
            line += fmt::format(" {:9.5f}", element);
        }
    }
    return line + '\n';
}

}  // namespace

std::vector<Double3> withWholeMolecules(const Topology& topology, const Box& box,
                                        std::vector<Double3> positions) {
    std::vector<std::vector<Placement>> orders(topology.moleculeTypes.size());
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

std::string formatGro(const Topology& topology, const Box& box, const std::vector<Double3>& positions,
                      const std::vector<Double3>& velocities) {
    constexpr int kWrap = 100'000;  // Numbers have five columns.
    fmt::memory_buffer text;
    const auto out = std::back_inserter(text);
    fmt::format_to(out, "{}\n{:5}\n", topology.name, positions.size());

    std::int64_t lastResidue = highestKeptResidue(topology);
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        const bool isRenumbered = molecule.residues.size() == 1;
        lastResidue += isRenumbered ? 1 : 0;
        int index = firstAtom;
        for (const Atom& atom : molecule.atoms) {
            const Residue& residue = molecule.residues[atom.residue];
            const Double3& position = positions[index];
            fmt::format_to(out, "{:5}{:<5.5}{:>5.5}{:5}{:8.3f}{:8.3f}{:8.3f}",
                           (isRenumbered ? lastResidue : residue.number) % kWrap, residue.name, atom.name,
                           (index + 1) % kWrap, position.x, position.y, position.z);
            if (!velocities.empty()) {
                const Double3& velocity = velocities[index];
                fmt::format_to(out, "{:8.4f}{:8.4f}{:8.4f}", velocity.x, velocity.y, velocity.z);
            }
            text.push_back('\n');
            ++index;
        }
    });
    return fmt::to_string(text) + formatBox(box);
}

}  // namespace lockstep
