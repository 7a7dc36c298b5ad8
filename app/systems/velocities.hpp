#pragma once

#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// Maxwell-Boltzmann velocities that stretch no constraint, carry no net momentum, and have exactly
/// `temperature` over the system's degrees of freedom. Its molecules must be whole.
std::vector<Double3> drawVelocities(const System& system, double temperature);

}  // namespace lockstep
