#pragma once

#include "kernels/pairlist/row_search.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace lockstep {

template <InstructionSet Set>
void searchInPacks(const SearchInputs& inputs);

template <InstructionSet Set>
void pruneInPacks(const PruneInputs& inputs);

}  // namespace lockstep
