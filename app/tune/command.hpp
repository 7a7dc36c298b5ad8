#pragma once

#include "app/cli/command.hpp"

namespace lockstep::tune {

/// lockstep tune
Command command();

}  // namespace lockstep::tune
