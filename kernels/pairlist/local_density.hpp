// How unevenly the atoms fill the box, from the input's coordinates.
#pragma once

#include "kernels/model/grouping.hpp"
#include "kernels/model/system.hpp"

namespace lockstep {

struct LocalDensity {
    /// How many times more partners an atom has within the cut-off than if all were spread evenly; at
    /// least 1. A droplet in a box of ten times its volume has about 10.
    double ofCharges = 1, ofLennardJones = 1;
    /// The share of the box in which atoms fly freely, because they are much sparser than in a liquid.
    double dilute = 0;
};

/// `wallRadii` gives, by atom type, the distance at which two such atoms bounce off each other.
LocalDensity measureLocalDensity(const System& system, const Grouping& grouping,
                                 const std::vector<double>& wallRadii);

}  // namespace lockstep
