// The settings of enhanced-sampling methods that Lockstep lacks. Each function reads a method's switch, and
// if it is on, notes the method and reads past its settings.
#pragma once

#include "app/io/tpr/input_record.hpp"

namespace lockstep::tpr {

/// Simulated tempering and the expanded ensemble.
void skipEnsembles(Decoder& in, InputRecord& record);
void skipAwh(Decoder& in, InputRecord& record);
void skipRotation(Decoder& in, InputRecord& record);
void skipSwapping(Decoder& in, InputRecord& record);

}  // namespace lockstep::tpr
