#pragma once

#include "kernels/update/leapfrog_work.hpp"

namespace lockstep {

/// Advances the home solvent on the CPU, faster than `AdvanceConstraintGroup` and to the same bits. Returns
/// false, and does nothing, unless the pass is plain and needs no energies, and the solvent is a single atom
/// or a water of three. `plans` are by shape and member.
bool advanceSolventOnCpu(const AtomView& atoms, const StepContext& context, const Advance& pass,
                         const ConstraintGroupPlan* plans);

}  // namespace lockstep
