#pragma once

#include "app/setup/job.hpp"

namespace lockstep::mdrun {

/// Pins this rank's threads if -pin asks for it, and adds a note on that to `job`. Collective.
void pinIfAsked(Job& job);

}  // namespace lockstep::mdrun
