// The text of structure files: one configuration, with the names of its atoms.
#pragma once

#include <string>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// The text of a .gro file.
std::string formatGro(const Topology& topology, const Box& box, const std::vector<Double3>& positions,
                      const std::vector<Double3>& velocities);

/// The text of a .pdb file, which holds no velocities.
std::string formatPdb(const Topology& topology, const Box& box, const std::vector<Double3>& positions);

}  // namespace lockstep
