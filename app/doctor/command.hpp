#pragma once

#include "app/cli/command.hpp"

namespace lockstep::doctor {

/// lockstep doctor
Command command();

}  // namespace lockstep::doctor
