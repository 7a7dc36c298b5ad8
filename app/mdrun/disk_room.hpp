#pragma once

#include "app/mdrun/output_plan.hpp"

namespace lockstep::mdrun {

/// Finds now what would go wrong at the end of the run, and touches no file. Throws if a file that is written
/// only then cannot be, and adds a warning to `plan` if the trajectory will not fit its disk.
OutputPlan withRoomChecked(const Job& job, OutputPlan plan);

}  // namespace lockstep::mdrun
