#pragma once

#include "app/mdrun/output_plan.hpp"

namespace lockstep::mdrun {

/// Checks at start-up that the outputs can be written, and touches no file. Throws if a file that is written
/// only at the end could not be, and adds a warning to `plan` if the trajectory will not fit its disk.
OutputPlan withDiskSpaceChecked(const Job& job, OutputPlan plan);

}  // namespace lockstep::mdrun
