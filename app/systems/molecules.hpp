// The molecules of the built-in systems, and their force field.
#pragma once

#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// A molecule type with one relaxed conformation. Its atoms' types index `builtinLennardJones`.
struct Species {
    MoleculeType type;
    std::vector<Double3> shape;    ///< nm from the place where the molecule is put.
    std::vector<Double3> cations;  ///< Likewise, where a chain holds each unit of positive charge.
};

constexpr double kChainChargeScale14 = 0.8;

Species argonAtom();
Species sodiumIon();
Species chlorideIon();

/// Rigid SPC/E water, with its oxygen at the origin and its hydrogens nearly along +x and +y.
Species waterMolecule();

/// CH3-(CH2)2-NH2(+)-(CH2)4-NH2(+)-(CH2)2-CH3, stretched along z with its zigzag in y, and 1.5 nm long.
/// It has every kind of bonded term, with plausible parameters that are fitted to nothing.
Species polymerChain();

LennardJones builtinLennardJones(int typeA, int typeB);

}  // namespace lockstep
