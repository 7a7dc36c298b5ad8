#pragma once

#include "kernels/nonbonded/pair_inputs.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace lockstep {

template <InstructionSet Set>
void sumRowsInPacks(const PairInputs& inputs);

}  // namespace lockstep
