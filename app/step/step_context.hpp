#pragma once

#include "app/step/schedule.hpp"
#include "kernels/atoms/atom_data.hpp"

namespace lockstep {

/// What the kernels on `side` need to know about a step.
inline StepContext contextOf(const AtomData& atoms, Side side, const StepWork& work) {
    StepContext context = atoms.context(side, work.step, work.needsSums());
    context.virialOnly = work.couplesPressure && !work.computesEnergy;
    return context;
}

}  // namespace lockstep
