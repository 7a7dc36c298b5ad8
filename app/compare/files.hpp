#pragma once

#include "app/cli/options.hpp"
#include "kernels/core/error.hpp"

namespace lockstep::compare {

/// Compares the two trajectories that are the command's operands, and reports the verdict. It starts no MPI.
ExitCode compareFiles(const Options& options);

}  // namespace lockstep::compare
