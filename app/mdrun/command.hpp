#pragma once

#include "app/cli/command.hpp"

namespace lockstep::mdrun {

/// The command `lockstep mdrun`: its help and its entry point.
Command command();

}  // namespace lockstep::mdrun
