// Cuts a molecule into triplets of atoms that stay close together, from its topology alone.
#pragma once

#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// One to three atoms, the most central one, the anchor, first.
struct Triplet {
    std::vector<int> atoms;
    double reach = 0;  ///< The longest path along bonds from the anchor to another member, in nm.
    bool startsUnit = false;
};

/// Constraint groups are merged with their bonded neighbours into *pieces* of up to nine atoms, so as to need
/// few fillers, and each piece is cut into up to three triplets. A *unit* is a piece, or all pieces that
/// virtual sites tie together. The triplets of a unit are consecutive, and the anchor of the first is the
/// anchor of the unit. Coupled constraints count as bonds here, so they do cross from unit to unit.
std::vector<Triplet> cutIntoTriplets(const MoleculeType& molecule);

}  // namespace lockstep
