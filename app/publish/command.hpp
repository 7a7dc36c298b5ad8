#pragma once

#include "app/cli/command.hpp"

namespace lockstep::publish {

/// lockstep report
Command command();

}  // namespace lockstep::publish
