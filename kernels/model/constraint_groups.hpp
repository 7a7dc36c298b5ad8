// Clusters: the sets of atoms that constraints tie together. Unless it is coupled, one thread moves each.
#pragma once

#include <string>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// The largest star is methane's.
constexpr int kMaxConstraintGroupAtoms = 5;

enum class ConstraintGroupKind {
    Free,     ///< One unconstrained atom.
    Star,     ///< A centre, with each other atom constrained to it alone.
    Settle,   ///< A rigid water.
    Coupled,  ///< Any other set of constrained atoms.
    Site      ///< One virtual site.
};

struct ConstraintGroup {
    ConstraintGroupKind kind = ConstraintGroupKind::Free;
    std::vector<int> atoms;            ///< The centre or oxygen first.
    std::vector<double> lengths;       ///< Of each atom from the first. For a water, element 0 is H to H.
    std::vector<double> lengthSlopes;  ///< Per unit of lambda. A coupled cluster has neither.
};

/// Every atom of `molecule` in exactly one cluster, ordered by their lowest atom.
std::vector<ConstraintGroup> findConstraintGroups(const MoleculeType& molecule);

/// The same, but with each atom of a coupled cluster in a cluster of that kind by itself.
std::vector<ConstraintGroup> splitCoupled(const std::vector<ConstraintGroup>& constraintGroups);

}  // namespace lockstep
