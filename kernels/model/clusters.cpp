#include "kernels/model/clusters.hpp"

#include <algorithm>

namespace lockstep {
namespace {

struct Tie {
    int partner;
    double length, lengthSlope;
    const Settle* settle;  ///< Null for a plain constraint.
};
using Ties = std::vector<std::vector<Tie>>;

Ties tiesOf(const MoleculeType& molecule) {
    Ties ties(molecule.size());
    const auto tie = [&](int a, int b, double length, double lengthSlope, const Settle* settle) {
        ties[a].push_back({b, length, lengthSlope, settle});
        ties[b].push_back({a, length, lengthSlope, settle});
    };
    for (const Constraint& constraint : molecule.constraints) {
        tie(constraint.atoms[0], constraint.atoms[1], constraint.length, constraint.lengthSlope, nullptr);
    }
    for (const Settle& settle : molecule.settles) {
        tie(settle.atoms[0], settle.atoms[1], settle.oxygenHydrogen, 0, &settle);
        tie(settle.atoms[0], settle.atoms[2], settle.oxygenHydrogen, 0, &settle);
    }
    return ties;
}

Cluster classify(const MoleculeType& molecule, const Ties& ties, const std::vector<int>& members) {
    const int centre = *std::ranges::max_element(
        members, {}, [&](int atom) { return std::pair(ties[atom].size(), molecule.atoms[atom].mass); });
    const auto spokes = static_cast<int>(ties[centre].size());
    const bool isStar =
        spokes + 1 == std::ssize(members) && spokes < kMaxClusterAtoms &&
        std::ranges::all_of(members, [&](int atom) { return atom == centre || ties[atom].size() == 1; });
    const auto rigidSpokes = std::ranges::count_if(ties[centre], [](const Tie& tie) { return tie.settle; });
    if (!isStar || (rigidSpokes > 0 && (rigidSpokes != 2 || spokes != 2))) {
        return {ClusterKind::Coupled, members, {}, {}};
    }

    Cluster cluster{spokes == 0 ? ClusterKind::Free : ClusterKind::Star, {centre}, {0}, {0}};
    for (const Tie& tie : ties[centre]) {
        cluster.atoms.push_back(tie.partner);
        cluster.lengths.push_back(tie.length);
        cluster.lengthSlopes.push_back(tie.lengthSlope);
        if (tie.settle != nullptr) {
            cluster.kind = ClusterKind::Settle;
            cluster.lengths[0] = tie.settle->hydrogenHydrogen;
        }
    }
    return cluster;
}

}  // namespace

std::vector<Cluster> findClusters(const MoleculeType& molecule) {
    const Ties ties = tiesOf(molecule);
    std::vector<bool> seen(molecule.size());
    std::vector<bool> isSite(molecule.size());
    for (const VirtualSite& site : molecule.sites) {
        isSite[site.atoms[0]] = true;
    }
    std::vector<Cluster> clusters;
    for (int first = 0; first < molecule.size(); ++first) {
        if (seen[first]) {
            continue;
        }
        seen[first] = true;
        std::vector<int> members{first};
        for (std::size_t next = 0; next < members.size(); ++next) {
            for (const Tie& tie : ties[members[next]]) {
                if (!seen[tie.partner]) {
                    seen[tie.partner] = true;
                    members.push_back(tie.partner);
                }
            }
        }
        clusters.push_back(classify(molecule, ties, members));
        if (isSite[first] && members.size() == 1) {
            clusters.back().kind = ClusterKind::Site;
        }
    }
    return clusters;
}

std::vector<Cluster> splitCoupled(const std::vector<Cluster>& clusters) {
    std::vector<Cluster> split;
    for (const Cluster& cluster : clusters) {
        if (cluster.kind != ClusterKind::Coupled) {
            split.push_back(cluster);
            continue;
        }
        for (const int atom : cluster.atoms) {
            split.push_back({ClusterKind::Coupled, {atom}, {0}, {0}});
        }
    }
    return split;
}

}  // namespace lockstep
