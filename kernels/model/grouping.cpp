#include "kernels/model/grouping.hpp"

#include <algorithm>
#include <utility>

#include "kernels/model/constraint_groups.hpp"
#include "kernels/model/triplets.hpp"

namespace lockstep {
namespace {

using Cuts = std::vector<std::vector<Triplet>>;

bool hasLennardJones(const Topology& topology, const Atom& atom) {
    for (int other = 0; other < topology.atomTypes; ++other) {
        const LennardJones& pair = topology.lennardJones(atom.type, other);
        if (pair.c6 != 0 || pair.c12 != 0) {
            return true;
        }
    }
    return false;
}

bool hasOuterLennardJones(const Topology& topology, const MoleculeType& molecule, int anchor) {
    return std::ranges::any_of(molecule.atoms, [&](const Atom& atom) {
        return &atom != &molecule.atoms[anchor] && hasLennardJones(topology, atom);
    });
}

/// Whether the pair kernel needs no look-up for this molecule, as one group.
bool hasSimplePairs(const MoleculeType& molecule) {
    for (int atom = 0; atom < molecule.size(); ++atom) {
        if (molecule.atoms[atom].stateB || std::ssize(molecule.exclusions[atom]) + 1 != molecule.size()) {
            return false;
        }
    }
    return molecule.terms.empty();
}

/// The pair kernels take members 1 and 2 of the solvent to be alike, as water's hydrogens are.
bool areTwins(const Atom& first, const Atom& second) {
    return first.charge == second.charge && first.type == second.type;
}

/// The one group, of four, of a water like TIP4P.
std::optional<Triplet> asFourSiteWater(const Topology& topology, const MoleculeType& molecule) {
    if (molecule.size() != kMaxGroupSize || molecule.settles.size() != 1 || molecule.sites.size() != 1) {
        return std::nullopt;
    }
    const Settle& water = molecule.settles.front();
    const VirtualSite& site = molecule.sites.front();
    const auto [a, b, unused] = site.parameters;
    const auto [oxygen, first, second] = water.atoms;
    if (site.kind != SiteKind::InPlane || !std::ranges::equal(site.parents(), water.atoms) ||
        molecule.atoms[oxygen].charge != 0 || molecule.atoms[site.atoms[0]].charge == 0 ||
        !areTwins(molecule.atoms[first], molecule.atoms[second]) || !hasSimplePairs(molecule) ||
        hasOuterLennardJones(topology, molecule, oxygen)) {
        return std::nullopt;
    }
    return Triplet{{oxygen, first, second, site.atoms[0]},
                   water.oxygenHydrogen * std::max(1.0, std::abs(a) + std::abs(b)),
                   true};
}

/// Cuts each molecule type into groups. Triplets are used if most of their slots are filled; otherwise every
/// atom is a group of its own. Four-site water, if there is much of it, stays whole and gives all groups a
/// fourth slot.
Cuts cutMolecules(const Topology& topology, int& groupSize) {
    constexpr double kLeastFilling = 0.7;
    constexpr double kLeastWaterShare = 0.2;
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
    const auto commonest = std::ranges::max_element(counts) - counts.begin();
    if (const std::optional<Triplet> water = asFourSiteWater(topology, topology.moleculeTypes[commonest]);
        water && kMaxGroupSize * counts[commonest] >= kLeastWaterShare * atoms) {
        groupSize = kMaxGroupSize;
        cuts[commonest] = {*water};
        return cuts;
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

bool canBeSolvent(const Topology& topology, const Grouping& grouping, int type) {
    const MoleculeType& molecule = topology.moleculeTypes[type];
    if (grouping.molecules[type].groups != 1 || molecule.size() != grouping.groupSize) {
        return false;
    }
    const auto [anchor, first, second, site] = grouping.shapes[grouping.molecules[type].firstShape].atoms;
    if (grouping.groupSize > 1 && !areTwins(molecule.atoms[first], molecule.atoms[second])) {
        return false;
    }
    const ConstraintGroup constraintGroup = findConstraintGroups(molecule).front();
    const bool isRigid = std::ssize(constraintGroup.atoms) == molecule.size() &&
                         constraintGroup.kind != ConstraintGroupKind::Coupled &&
                         constraintGroup.atoms[0] == anchor;
    return (isRigid || grouping.groupSize == kMaxGroupSize) && hasSimplePairs(molecule);
}

/// What keeps a molecule from being shared among ranks, if anything does.
std::string whyUndividable(const MoleculeType& molecule, const std::vector<Triplet>& cut) {
    // Every halo would have to be wider by the length of such a unit.
    constexpr std::size_t kMostUnitAtoms = 48;
    std::size_t unitAtoms = 0;
    for (const Triplet& triplet : cut) {
        unitAtoms = (triplet.startsUnit ? 0 : unitAtoms) + triplet.atoms.size();
        if (unitAtoms > kMostUnitAtoms) {
            return "long chains of virtual sites in molecule " + molecule.name;
        }
    }
    return "";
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
        if (counts[type] > 0 && grouping.undividable.empty()) {
            grouping.undividable = whyUndividable(topology.moleculeTypes[type], cuts[type]);
        }
        if (counts[type] > grouping.solventGroups && canBeSolvent(topology, grouping, type)) {
            grouping.solventShape = grouping.molecules[type].firstShape;
            grouping.solventGroups = counts[type];
            grouping.solventHasOuterLennardJones = hasOuterLennardJones(
                topology, topology.moleculeTypes[type], grouping.shapes[grouping.solventShape].atoms[0]);
        }
    }
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        const MoleculeGroups& groups = grouping.molecules[&molecule - topology.moleculeTypes.data()];
        for (int shape = groups.firstShape; shape < groups.firstShape + groups.groups; ++shape) {
            grouping.groups.push_back({grouping.groupCount(), shape});
            for (int member = 0; member < grouping.groupSize; ++member) {
                const int atom = grouping.shapes[shape].atoms[member];
                grouping.atomOfSlot.push_back(atom == kFiller ? kFiller : firstAtom + atom);
            }
        }
    });
    return grouping;
}

}  // namespace lockstep
