// lockstep compare, and its two modes.
#pragma once

#include "app/cli/command.hpp"
#include "app/cli/options.hpp"
#include "comm/ranks/communicator.hpp"

namespace lockstep::compare {

Command command();

/// Runs one input on one rank and over several transports, and reports the verdict. Collective.
ExitCode compareRuns(const Options& options, const Communicator& launched);

/// Compares the two trajectories that are the command's operands, and reports the verdict. It starts no MPI.
ExitCode compareFiles(const Options& options);

}  // namespace lockstep::compare
