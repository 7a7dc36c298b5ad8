#include "kernels/model/grouping.hpp"

#include <algorithm>
#include <utility>

#include "kernels/model/clusters.hpp"
#include "kernels/model/triplets.hpp"

namespace lockstep {
namespace {

using Cuts = std::vector<std::vector<Triplet>>;

/// Triplets pay while most of their slots are filled; otherwise every atom is a group of its own.
Cuts cutMolecules(const Topology& topology, int& groupSize) {
    constexpr double kLeastFilling = 0.7;
    const std::vector<int> counts = topology.moleculeCounts();
    Cuts cuts(counts.size());
    double slots = 0;
    double atoms = 0;
    for (std::size_t type = 0; type < counts.size(); ++type) {
        if (counts[type] > 0) {
            cuts[type] = cutIntoTriplets(topology.moleculeTypes[type]);
            slots += 3.0 * counts[type] * static_cast<double>(cuts[type].size());
            atoms += 1.0 * counts[type] * topology.moleculeTypes[type].size();
        }
    }
    groupSize = atoms >= kLeastFilling * slots ? 3 : 1;
    for (std::size_t type = 0; type < counts.size() && groupSize == 1; ++type) {
        for (const Triplet& triplet : std::exchange(cuts[type], {})) {
            for (const int atom : triplet.atoms) {
                cuts[type].push_back({{atom}, 0, triplet.startsUnit && atom == triplet.atoms.front()});
            }
        }
    }
    return cuts;
}

bool hasLennardJones(const Topology& topology, const Atom& atom) {
    for (int other = 0; other < topology.atomTypes; ++other) {
        const LennardJones& pair = topology.lennardJones(atom.type, other);
        if (pair.c6 != 0 || pair.c12 != 0) {
            return true;
        }
    }
    return false;
}

bool canBeSolvent(const Topology& topology, const Grouping& grouping, int type) {
    const MoleculeType& molecule = topology.moleculeTypes[type];
    if (grouping.molecules[type].groups != 1 || molecule.size() != grouping.groupSize ||
        !molecule.terms.empty()) {
        return false;
    }
    const std::array<int, kMaxGroupSize>& atoms = grouping.shapes[grouping.molecules[type].firstShape].atoms;
    const std::vector<Cluster> clusters = findClusters(molecule);
    const auto excludesAllOthers = [&](const auto& excluded) {
        return std::ssize(excluded) + 1 == molecule.size();
    };
    return std::ranges::all_of(molecule.exclusions, excludesAllOthers) && clusters.size() == 1 &&
           clusters[0].atoms[0] == atoms[0] &&
           std::none_of(atoms.begin() + 1, atoms.begin() + grouping.groupSize,
                        [&](int atom) { return hasLennardJones(topology, molecule.atoms[atom]); });
}

void addShapes(Grouping& grouping, const MoleculeType& molecule, const std::vector<Triplet>& cut) {
    // Bonds vibrate, and a raw input may start stretched.
    constexpr double kStretch = 1.25;
    const auto type = static_cast<int>(grouping.molecules.size());
    MoleculeGroups groups{static_cast<int>(grouping.shapes.size()), 0, std::vector<int>(molecule.size())};
    for (const Triplet& triplet : cut) {
        GroupShape shape{.moleculeType = type,
                         .unitOffset = triplet.startsUnit ? 0 : grouping.shapes.back().unitOffset - 1};
        for (int member = 0; member < std::ssize(triplet.atoms); ++member) {
            shape.atoms[member] = triplet.atoms[member];
            groups.slotOfAtom[triplet.atoms[member]] = groups.groups * grouping.groupSize + member;
        }
        grouping.shapes.push_back(shape);
        grouping.reach = std::max(grouping.reach, kStretch * triplet.reach);
        ++groups.groups;
    }
    grouping.molecules.push_back(std::move(groups));
}

}  // namespace

Grouping groupAtoms(const Topology& topology) {
    Grouping grouping;
    const Cuts cuts = cutMolecules(topology, grouping.groupSize);
    const std::vector<int> counts = topology.moleculeCounts();
    for (int type = 0; type < std::ssize(cuts); ++type) {
        addShapes(grouping, topology.moleculeTypes[type], cuts[type]);
        if (counts[type] > grouping.solventGroups && canBeSolvent(topology, grouping, type)) {
            grouping.solventShape = grouping.molecules[type].firstShape;
            grouping.solventGroups = counts[type];
        }
    }
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        const MoleculeGroups& groups = grouping.molecules[&molecule - topology.moleculeTypes.data()];
        for (int shape = groups.firstShape; shape < groups.firstShape + groups.groups; ++shape) {
            grouping.groups.push_back({grouping.groupCount(), shape});
            for (int member = 0; member < grouping.groupSize; ++member) {
                const int atom = grouping.shapes[shape].atoms[member];
                grouping.atomOfSlot.push_back(atom == kBlank ? kBlank : firstAtom + atom);
            }
        }
    });
    return grouping;
}

}  // namespace lockstep
