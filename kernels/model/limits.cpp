#include "kernels/model/limits.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "kernels/model/constraint_groups.hpp"

namespace lockstep {
namespace {

constexpr double kShortestLength = 1e-3;  ///< nm

/// Collects the quantities that leave their range. Each is named once, with its first such value.
class Ranges {
public:
    void check(std::string_view name, double value, double least, double most) {
        if (!(value >= least && value <= most) && named_.insert(name).second) {
            beyond_.push_back(
                fmt::format("{} of {:g} (the limits are {:g} to {:g})", name, value, least, most));
        }
    }

    void check(std::string_view name, Double3 value, double most) {
        for (const double part : {value.x, value.y, value.z}) {
            check(name, part, -most, most);
        }
    }

    [[nodiscard]] const std::vector<std::string>& beyond() const { return beyond_; }

private:
    std::set<std::string_view> named_;
    std::vector<std::string> beyond_;
};

void checkParameters(const MoleculeType& molecule, Ranges& ranges) {
    for (const Atom& atom : molecule.atoms) {
        if (atom.mass > 0) {
            ranges.check("a mass in u", atom.mass, 1e-6, 1e20);
        }
        for (const EndState state : {EndState::A, EndState::B}) {
            ranges.check("a charge in e", atom.in(state).charge, -1e4, 1e4);
        }
    }
    for (const Constraint& constraint : molecule.constraints) {
        ranges.check("a constraint's length in nm", constraint.length, 0, kLongestLength);
    }
    for (const Settle& settle : molecule.settles) {
        ranges.check("a constraint's length in nm", settle.oxygenHydrogen, 0, kLongestLength);
    }
    for (const BondedTerm& term : molecule.terms) {
        if (term.isChemicalBond()) {
            ranges.check("a bond's length in nm", term.restLength(), -kLongestLength, kLongestLength);
        }
    }
}

/// Whether some site needs the position of one that is built after it.
bool hasSitesOutOfOrder(const MoleculeType& molecule) {
    std::vector<bool> isNeeded(molecule.size());
    for (const VirtualSite& site : molecule.sites) {
        if (isNeeded[site.atoms[0]]) {
            return true;
        }
        for (const int parent : site.parents()) {
            isNeeded[parent] = true;
        }
    }
    return false;
}

void checkMolecule(const MoleculeType& molecule, std::vector<std::string>& features) {
    const auto refuseIf = [&](bool condition, const char* feature) {
        if (condition) {
            features.push_back(fmt::format("{} in molecule {}", feature, molecule.name));
        }
    };
    const std::vector<ConstraintGroup> constraintGroups = findConstraintGroups(molecule);
    refuseIf(std::ranges::count(constraintGroups, ConstraintGroupKind::Settle, &ConstraintGroup::kind) !=
                 std::ssize(molecule.settles),
             "SETTLE on atoms with other constraints");
    refuseIf(std::ranges::any_of(molecule.settles,
                                 [&](const Settle& settle) {
                                     return molecule.atoms[settle.atoms[1]].mass !=
                                            molecule.atoms[settle.atoms[2]].mass;
                                 }),
             "SETTLE with unequal hydrogen masses");
    refuseIf(std::ranges::count(constraintGroups, ConstraintGroupKind::Site, &ConstraintGroup::kind) !=
                 std::ssize(molecule.sites),
             "virtual sites that are constrained or built twice");
    refuseIf(hasSitesOutOfOrder(molecule), "virtual sites that are built on later sites");
    const auto isMasslessAtom = [&](const ConstraintGroup& constraintGroup) {
        return constraintGroup.kind != ConstraintGroupKind::Site &&
               std::ranges::any_of(constraintGroup.atoms,
                                   [&](int atom) { return !(molecule.atoms[atom].mass > 0); });
    };
    refuseIf(std::ranges::any_of(constraintGroups, isMasslessAtom),
             "massless particles other than supported virtual sites");
}

}  // namespace

std::vector<std::string> meshBeyondKernels(const Interactions& interactions) {
    std::vector<std::string> features;
    const int order = interactions.splineOrder;
    const Int3 size = interactions.meshSize;
    if (order < kLowestSplineOrder || order > kHighestSplineOrder) {
        features.push_back(fmt::format("PME order {} (pme-order = {} to {} is supported)", order,
                                       kLowestSplineOrder, kHighestSplineOrder));
    }
    constexpr int kLongestMeshEdge = 32768;
    const auto [shortest, longest] = std::minmax({size.x, size.y, size.z});
    if (shortest < order || longest > kLongestMeshEdge || product(size.as<double>()) >= 0x1p31) {
        features.push_back(fmt::format(
            "a PME mesh of {} x {} x {} points (the limits are pme-order to {} an edge, and 2^31 in all)",
            size.x, size.y, size.z, kLongestMeshEdge));
    }
    // The pair kernel's longest polynomial reaches single precision down to here.
    constexpr double kTightestTolerance = 0.99e-9;
    if (!(interactions.ewaldTolerance >= kTightestTolerance && interactions.ewaldTolerance < 1)) {
        features.push_back(
            fmt::format("ewald-rtol = {:g} (1e-9 or more is supported)", interactions.ewaldTolerance));
    }
    constexpr double kTightestDispersionTolerance = 0.99e-7;
    if (const std::optional<double> tolerance = interactions.dispersionTolerance;
        tolerance && !(*tolerance >= kTightestDispersionTolerance && *tolerance < 1)) {
        features.push_back(fmt::format("ewald-rtol-lj = {:g} (1e-7 or more is supported)", *tolerance));
    }
    return features;
}

std::vector<std::string> boxBeyondLimits(const Box& box) {
    Ranges ranges;
    const std::array<Double3, 3> rows = box.rows();
    for (int axis = 0; axis < 3; ++axis) {
        ranges.check("a box edge in nm", rows[axis][axis], kShortestLength, kLongestLength);
        ranges.check("a box edge in nm", rows[axis], kLongestLength);
    }
    return ranges.beyond();
}

std::vector<std::string> valuesBeyondLimits(const System& system) {
    Ranges ranges;
    ranges.check("a number of atoms", system.atoms(), 1, kMostSystemAtoms);
    ranges.check("a number of bonded terms", static_cast<double>(system.topology.bondedTermCount()), 0, 2e9);
    ranges.check("a cut-off in nm", system.interactions.lennardJonesEnd(), kShortestLength, kLongestLength);
    ranges.check("an rlist in nm", system.list.radius, -kLongestLength, kLongestLength);
    ranges.check("a time step in ps", system.dynamics.timeStep, 0, 1e3);
    for (const MoleculeType& molecule : system.topology.moleculeTypes) {
        checkParameters(molecule, ranges);
    }
    for (int atom = 0; atom < system.atoms(); ++atom) {
        ranges.check("a coordinate in nm", system.positions[atom], 10 * kLongestLength);
        ranges.check("a velocity in nm/ps", system.velocities[atom], 1e6);
    }
    return ranges.beyond();
}

std::vector<std::string> featuresBeyondKernels(const System& system) {
    std::vector<std::string> features = valuesBeyondLimits(system);
    std::ranges::move(boxBeyondLimits(system.box), std::back_inserter(features));
    const std::vector<int> counts = system.topology.moleculeCounts();
    for (std::size_t type = 0; type < counts.size(); ++type) {
        if (counts[type] > 0) {
            checkMolecule(system.topology.moleculeTypes[type], features);
        }
    }
    if (system.interactions.usesMesh) {
        std::ranges::move(meshBeyondKernels(system.interactions), std::back_inserter(features));
    }
    // A single-precision input may miss twice its cut-off by a rounding error.
    if (!(system.box.longestCutoff() * (1 + 1e-6) >= system.interactions.cutoff)) {
        features.push_back(
            fmt::format("a box that allows a cut-off of only {:.3f} nm, under the input's {:g} nm",
                        system.box.longestCutoff(), system.interactions.cutoff));
    }
    return features;
}

}  // namespace lockstep
