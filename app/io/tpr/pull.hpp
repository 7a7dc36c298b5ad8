// The settings of the pull code.
#pragma once

#include "app/io/tpr/input_record.hpp"

namespace lockstep::tpr {

/// Reads the pull code's switch and, if that is on, its settings. A coordinate that Lockstep cannot compute
/// is named in `record.extras` and not kept. The system has `atoms` atoms.
void readPull(Decoder& in, int atoms, InputRecord& record);

}  // namespace lockstep::tpr
