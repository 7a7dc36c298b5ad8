#pragma once

#include <string>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

constexpr int kLowestSplineOrder = 4;
constexpr int kHighestSplineOrder = 6;

/// Names whatever in `system` lies beyond the kernels. Empty if they can run it.
std::vector<std::string> featuresBeyondKernels(const System& system);
/// The part of that which concerns the PME settings.
std::vector<std::string> meshBeyondKernels(const Interactions& interactions);

}  // namespace lockstep
