// lockstep compare, and its four modes.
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

/// Checks the trajectory that -against names, and reports the verdict. `alone` has one rank.
ExitCode compareAgainst(const Options& options, const Communicator& alone);

/// Runs the GROMACS of -gmx staged and direct, checks both trajectories, and reports the verdict. `alone` has
/// one rank.
ExitCode compareGromacs(const Options& options, const Communicator& alone);

}  // namespace lockstep::compare
