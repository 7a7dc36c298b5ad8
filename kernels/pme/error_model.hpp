#pragma once

#include "kernels/model/system.hpp"

namespace lockstep {

/// The root-mean-square error of the Coulomb forces, from the mesh and from the cut-off, among charges at
/// random places. It is in nm^-1/2: times Coulomb's constant, the mean squared charge and the square root of
/// the number density, it is a force.
double estimateForceError(const Interactions& interactions, const Box& box);

}  // namespace lockstep
