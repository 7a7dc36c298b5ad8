#pragma once

#include "kernels/nonbonded/pair_inputs.hpp"
#include "kernels/pairlist/rows.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace lockstep {

struct RowInputs : PairInputs {
    Rows rows;
};

template <InstructionSet Set>
void sumRowsInPacks(const RowInputs& inputs);

}  // namespace lockstep
