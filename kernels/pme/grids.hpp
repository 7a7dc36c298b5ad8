// The grids that a mesh has. Positions carry the charges of unperturbed atoms; all other values that are
// spread come in lists.
#pragma once

#include <vector>

#include "kernels/model/system.hpp"

namespace lockstep {

/// `SolveMode` says why a free-energy input needs the changes from state A to state B.
enum class GridKind { Charge, ChargeChange, Dispersion, DispersionChange };

/// In the order of `GridKind`.
std::vector<GridKind> gridsOf(const System& system);

/// What the list of a grid holds for `atom`, at the first step's lambda. 0 if it is not listed.
double listedValueOf(const Atom& atom, GridKind grid, const System& system);

}  // namespace lockstep
