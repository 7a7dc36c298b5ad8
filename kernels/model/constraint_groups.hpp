// Constraint groups: the sets of atoms that constraints tie together. One thread moves each group, unless it
// is of the kind `Coupled`.
#pragma once

#include <string>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// The most atoms that one thread moves: a centre with four constraints, as in methane.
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
    std::vector<int> atoms;                ///< The centre or oxygen first.
    std::vector<double> lengths;           ///< Of each atom from the first. For a water, element 0 is H to H.
    std::vector<double> lengthsPerLambda;  ///< Their derivatives by lambda. A coupled group has neither.
};

/// Puts every atom of `molecule` in exactly one constraint group. The groups are ordered by their lowest
/// atom.
std::vector<ConstraintGroup> findConstraintGroups(const MoleculeType& molecule);

/// Splits each coupled group into groups of one atom, of the same kind. Other groups stay as they are.
std::vector<ConstraintGroup> splitCoupled(const std::vector<ConstraintGroup>& constraintGroups);

}  // namespace lockstep
