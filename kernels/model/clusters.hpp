// Clusters: the sets of atoms that constraints tie together, each of which one thread moves.
#pragma once

#include <string>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// The largest star is methane's.
constexpr int kMaxClusterAtoms = 5;

enum class ClusterKind {
    Free,    ///< One unconstrained atom.
    Star,    ///< A centre, with each other atom constrained to it alone.
    Settle,  ///< A rigid water.
    Coupled  ///< Anything else; not supported.
};

struct Cluster {
    ClusterKind kind = ClusterKind::Free;
    std::vector<int> atoms;       ///< The centre or oxygen first.
    std::vector<double> lengths;  ///< Of each atom from the first. For a water, element 0 is H to H.
};

/// Every atom of `molecule` in exactly one cluster, ordered by their lowest atom.
std::vector<Cluster> findClusters(const MoleculeType& molecule);

}  // namespace lockstep
