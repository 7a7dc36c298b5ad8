#pragma once

#include "app/cli/command.hpp"

namespace lockstep::compare {

/// lockstep compare
Command command();

}  // namespace lockstep::compare
