// The text of -h.
#pragma once

#include <span>
#include <string>

#include "app/cli/command.hpp"

namespace lockstep {

/// What Lockstep is, and a line on each command.
std::string overview(std::span<const Command> commands);

/// The command's usage, examples and flags.
std::string helpOf(const Command& command);

}  // namespace lockstep
