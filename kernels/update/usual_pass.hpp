// The CPU's update for most steps. It is faster than `AdvanceConstraintGroup`, and gives the same bits.
#pragma once

#include "kernels/simd/instruction_set.hpp"
#include "kernels/update/leapfrog_work.hpp"

namespace lockstep {

/// A plain pass that moves the atoms and needs no energies.
struct UsualPass {
    AtomView atoms;
    StepContext context;
    Advance pass;
    const ConstraintGroupPlan* plans;  ///< As `AdvanceConstraintGroup` has them.
};

/// Advances the home solvent but for its first groups, and returns their number. Those are a few, or all
/// unless the solvent is a single atom or a water of three.
template <InstructionSet Set>
int advanceSolventInPacks(const UsualPass& work);

/// Advances the home solute, which must hold no rigid water. `coupledCorrections` are by slot.
void advanceSoluteOnCpu(const UsualPass& work, const Float3* coupledCorrections);

}  // namespace lockstep
