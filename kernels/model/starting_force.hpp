// Estimates of large forces, made before any kernel runs.
#pragma once

#include "kernels/model/system.hpp"

namespace lockstep {

/// The largest force in a collision of this `energy`, over all pairs of atom types.
double hardestWallForce(const Topology& topology, double energy);

/// About the largest force of any one close contact, stretched bond or restraint in the input's first state,
/// or of a collision of its fastest atom. Contacts below `least` are passed over, and the search may end
/// beyond `most`.
double largestStartingForce(const System& system, double least, double most);

}  // namespace lockstep
