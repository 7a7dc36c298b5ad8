#pragma once

#include "app/cli/options.hpp"
#include "comm/ranks/communicator.hpp"

namespace lockstep::compare {

/// Runs one input on one rank and over several transports, and reports the verdict. Collective.
ExitCode compareRuns(const Options& options, const Communicator& launched);

}  // namespace lockstep::compare
