// The free-energy options, and what they make of the topology's two states.
#pragma once

#include "app/io/tpr/input_record.hpp"

namespace lockstep::tpr {

void readFreeEnergy(Decoder& in, InputRecord& record);

/// Sets masses and constraint lengths to their values at the first step's lambdas. Without free energy, drops
/// state B.
void applyFreeEnergy(const InputRecord& record, System& system);

}  // namespace lockstep::tpr
