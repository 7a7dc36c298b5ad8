#pragma once

#include "app/cli/command.hpp"

namespace lockstep::plan {

/// lockstep plan
Command command();

}  // namespace lockstep::plan
