// The topology's terms in the form that the kernels read.
#pragma once

#include <vector>

#include "kernels/bonded/correction_map.hpp"
#include "kernels/bonded/local_terms.hpp"
#include "kernels/bonded/position_restraint.hpp"

namespace lockstep {

struct TermTables {
    std::vector<std::vector<PackedTerm>> byShape;  ///< The terms whose first atom each shape holds.
    std::vector<PackedTerm> intermolecular;
    std::vector<TermType> types;
    /// What perturbed terms need besides. A pair mixes its energies, and has the parameters of state B here.
    /// Any other term mixes its parameters, and has their derivatives by lambda.
    std::vector<Parameters> perturbations;
    std::vector<PackedRestraint> restraints;
    std::vector<PackedFlatBottom> flatBottoms;
    std::vector<MapNode> mapNodes;
};

TermTables packTerms(const System& system, const Grouping& grouping);

}  // namespace lockstep
