#include "kernels/model/limits.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "kernels/model/clusters.hpp"

namespace lockstep {
namespace {

void checkMolecule(const MoleculeType& molecule, std::vector<std::string>& features) {
    const auto refuseIf = [&](bool condition, const char* feature) {
        if (condition) {
            features.push_back(fmt::format("{} in molecule {}", feature, molecule.name));
        }
    };
    const std::vector<Cluster> clusters = findClusters(molecule);
    refuseIf(
        std::ranges::count(clusters, ClusterKind::Settle, &Cluster::kind) != std::ssize(molecule.settles),
        "SETTLE on atoms with other constraints");
    refuseIf(std::ranges::any_of(molecule.settles,
                                 [&](const Settle& settle) {
                                     return molecule.atoms[settle.atoms[1]].mass !=
                                            molecule.atoms[settle.atoms[2]].mass;
                                 }),
             "SETTLE with unequal hydrogen masses");
    refuseIf(std::ranges::count(clusters, ClusterKind::Site, &Cluster::kind) != std::ssize(molecule.sites),
             "virtual sites that are constrained or built twice");
    const auto massless =
        std::ranges::count_if(molecule.atoms, [](const Atom& atom) { return !(atom.mass > 0); });
    refuseIf(massless > std::ssize(molecule.sites), "massless particles other than supported virtual sites");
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
    if (std::min({size.x, size.y, size.z}) < order || product(size.as<double>()) >= 0x1p31) {
        features.push_back(fmt::format("a PME mesh of {} x {} x {} points", size.x, size.y, size.z));
    }
    // The pair kernel's longest polynomial reaches single precision down to here.
    constexpr double kTightestTolerance = 0.99e-9;
    if (!(interactions.ewaldTolerance >= kTightestTolerance && interactions.ewaldTolerance < 1)) {
        features.push_back(
            fmt::format("ewald-rtol = {:g} (1e-9 or more is supported)", interactions.ewaldTolerance));
    }
    return features;
}

std::vector<std::string> featuresBeyondKernels(const System& system) {
    std::vector<std::string> features;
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
    if (!(system.box.smallestHeight() * (1 + 1e-6) >= 2 * system.interactions.cutoff)) {
        features.push_back(
            fmt::format("a box whose smallest height, {:.3f} nm, is under twice the cut-off of {:g} nm",
                        system.box.smallestHeight(), system.interactions.cutoff));
    }
    return features;
}

}  // namespace lockstep
