#pragma once

#include "app/cli/command.hpp"

namespace lockstep::exporter {

/// lockstep export
Command command();

}  // namespace lockstep::exporter
