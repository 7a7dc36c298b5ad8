#pragma once

#include <string>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// `positions` with each molecule's atoms moved by box vectors to lie beside the atoms that they are bonded
/// to.
std::vector<Double3> withWholeMolecules(const Topology& topology, const Box& box,
                                        std::vector<Double3> positions);

/// The text of a .gro file.
std::string formatGro(const Topology& topology, const Box& box, const std::vector<Double3>& positions,
                      const std::vector<Double3>& velocities);

}  // namespace lockstep
