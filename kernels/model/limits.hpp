// What the kernels can run. The limits lie far above real use. They catch a damaged number before it causes
// an overflow or a huge allocation; docs/inputs.md lists them.
#pragma once

#include <string>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

constexpr int kLowestSplineOrder = 4;
constexpr int kHighestSplineOrder = 6;
constexpr int kMostSystemAtoms = 500'000'000;
constexpr double kLongestLength = 1e5;  ///< nm

/// Names whatever in `system` lies beyond the kernels. Empty if they can run it.
std::vector<std::string> featuresBeyondKernels(const System& system);
/// The parts of that which concern the PME settings, the box, and the other numbers.
std::vector<std::string> meshBeyondKernels(const Interactions& interactions);
std::vector<std::string> boxBeyondLimits(const Box& box);
std::vector<std::string> valuesBeyondLimits(const System& system);

}  // namespace lockstep
