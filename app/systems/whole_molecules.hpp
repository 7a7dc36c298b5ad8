#pragma once

#include <array>
#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

using AtomPair = std::array<int, 2>;

/// The pairs of atoms between which a term, constraint or virtual site takes the nearest image.
std::vector<AtomPair> linkedPairs(const MoleculeType& molecule);

/// How many of each box vector to take from `separation` to get its nearest image.
Int3 boxesIn(Double3 separation, const Box& box);

/// `positions` with each molecule's atoms moved by box vectors to lie beside the atoms that they are bonded
/// to.
std::vector<Double3> withWholeMolecules(const Topology& topology, const Box& box,
                                        std::vector<Double3> positions);

}  // namespace lockstep
