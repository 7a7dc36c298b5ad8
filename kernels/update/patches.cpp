#include "kernels/update/patches.hpp"

#include <algorithm>
#include <map>
#include <set>

#include "kernels/model/clusters.hpp"

namespace lockstep {
namespace {

/// All atoms with coupled constraints, in topology order. A bond's atoms count among these.
struct Network {
    std::vector<PatchAtom> atoms;
    std::vector<PatchBond> bonds;
    std::vector<std::vector<int>> bondsOfAtom;

    bool hasTriangles = false;

    [[nodiscard]] std::set<int> neighboursOf(int atom) const {
        std::set<int> neighbours;
        for (const int bond : bondsOfAtom[atom]) {
            neighbours.insert(bonds[bond].atoms[bonds[bond].atoms[0] == atom ? 1 : 0]);
        }
        return neighbours;
    }

    void add(PatchBond bond) {
        const auto [first, second] = bond.atoms;
        bond.reducedMass = 1 / (atoms[first].inverseMass + atoms[second].inverseMass);
        for (const int third : neighboursOf(first)) {
            hasTriangles = hasTriangles || neighboursOf(second).contains(third);
        }
        for (const int atom : bond.atoms) {
            bondsOfAtom[atom].push_back(static_cast<int>(bonds.size()));
        }
        bonds.push_back(bond);
    }
};

std::vector<int> coupledAtomsOf(const MoleculeType& molecule) {
    std::vector<int> atoms;
    for (const Cluster& cluster : findClusters(molecule)) {
        if (cluster.kind == ClusterKind::Coupled) {
            atoms.insert(atoms.end(), cluster.atoms.begin(), cluster.atoms.end());
        }
    }
    std::ranges::sort(atoms);
    return atoms;
}

Network networkOf(const Topology& topology, const Grouping& grouping) {
    std::vector<std::vector<int>> coupled(topology.moleculeTypes.size());
    std::ranges::transform(topology.moleculeTypes, coupled.begin(), coupledAtomsOf);
    Network network;
    int firstGroup = 0;
    topology.forEachMolecule([&](const MoleculeType& molecule, int /*firstAtom*/) {
        const auto type = &molecule - topology.moleculeTypes.data();
        std::map<int, int> indexOf;
        for (const int atom : coupled[type]) {
            const int slot = grouping.molecules[type].slotOfAtom[atom];
            indexOf[atom] = static_cast<int>(network.atoms.size());
            network.atoms.push_back({firstGroup + slot / grouping.groupSize, slot % grouping.groupSize,
                                     static_cast<float>(1 / molecule.atoms[atom].mass)});
        }
        network.bondsOfAtom.resize(network.atoms.size());
        for (const Constraint& constraint : molecule.constraints) {
            if (indexOf.contains(constraint.atoms[0])) {
                network.add({{indexOf[constraint.atoms[0]], indexOf[constraint.atoms[1]]},
                             static_cast<float>(constraint.length),
                             static_cast<float>(constraint.lengthSlope)});
            }
        }
        firstGroup += grouping.molecules[type].groups;
    });
    return network;
}

/// A run of a network's atoms, then those around them.
struct Neighbourhood {
    int ownAtoms = 0;
    std::vector<int> atoms;
    std::map<int, int> indexOf;
    std::set<int> bonds;

    Neighbourhood(const Network& network, int first, int count, int margin) : ownAtoms(count) {
        for (int atom = first; atom < first + count; ++atom) {
            include(atom);
        }
        std::size_t next = 0;
        for (int depth = 0; depth < margin; ++depth) {
            for (const std::size_t end = atoms.size(); next < end; ++next) {
                for (const int bond : network.bondsOfAtom[atoms[next]]) {
                    bonds.insert(bond);
                    include(network.bonds[bond].atoms[0]);
                    include(network.bonds[bond].atoms[1]);
                }
            }
        }
    }

    void include(int atom) {
        if (indexOf.try_emplace(atom, static_cast<int>(atoms.size())).second) {
            atoms.push_back(atom);
        }
    }
};

/// Where constraints are dense, a patch owns fewer atoms, and at last has a thinner margin.
Neighbourhood largestThatFits(const Network& network, int first) {
    int count = std::min(kPatchSize / 2, static_cast<int>(network.atoms.size()) - first);
    int margin = kPatchMargin;
    while (true) {
        Neighbourhood found(network, first, count, margin);
        if (std::max(found.atoms.size(), found.bonds.size()) <= kPatchSize) {
            return found;
        }
        if (count > 1) {
            count /= 2;
        } else {
            --margin;
        }
    }
}

}  // namespace

Patches cutIntoPatches(const Topology& topology, const Grouping& grouping) {
    const Network network = networkOf(topology, grouping);
    Patches all{.hasTriangles = network.hasTriangles};
    for (int first = 0; first < std::ssize(network.atoms); first += all.patches.back().ownAtoms) {
        const Neighbourhood found = largestThatFits(network, first);
        const Patch patch{.firstAtom = static_cast<int>(all.atoms.size()),
                          .atoms = static_cast<int>(found.atoms.size()),
                          .ownAtoms = found.ownAtoms,
                          .firstBond = static_cast<int>(all.bonds.size()),
                          .bonds = static_cast<int>(found.bonds.size())};
        for (const int atom : found.atoms) {
            all.atoms.push_back(network.atoms[atom]);
        }
        all.ends.resize(all.atoms.size());
        for (const int index : found.bonds) {
            PatchBond bond = network.bonds[index];
            for (int end = 0; end < 2; ++end) {
                const float inverseMass = network.atoms[bond.atoms[end]].inverseMass;
                bond.atoms[end] = found.indexOf.at(bond.atoms[end]);
                all.ends[patch.firstAtom + bond.atoms[end]].push_back(
                    {static_cast<int>(all.bonds.size()) - patch.firstBond,
                     end == 0 ? -inverseMass : inverseMass});
            }
            all.bonds.push_back(bond);
        }
        all.patches.push_back(patch);
    }
    return all;
}

}  // namespace lockstep
