#pragma once

#include "app/cli/command.hpp"

namespace lockstep::mdrun {

/// lockstep mdrun
Command command();

}  // namespace lockstep::mdrun
