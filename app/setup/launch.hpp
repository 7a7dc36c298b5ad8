#pragma once

#include "app/cli/options.hpp"
#include "comm/ranks/communicator.hpp"

namespace lockstep {

void printError(const Error& error);

/// For a mistake that every process of a launcher finds: one prints it, and all return its code.
ExitCode reportOnce(const Error& error);

/// For a command that needs no ranks. Under a launcher only the first process runs it, and all return its
/// code.
ExitCode runOnce(const Options& options, ExitCode (*command)(const Options&));

/// Runs `command` on the launcher's processes or on -ntmpi threads, and reports what it throws.
ExitCode runOnRanks(const Options& options,
                    const std::function<ExitCode(const Options&, const Communicator&)>& command);

}  // namespace lockstep
