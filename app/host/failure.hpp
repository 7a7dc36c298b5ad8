// Why a child process failed, from its output.
#pragma once

#include "app/host/process_runner.hpp"

namespace lockstep {

/// How a run of Lockstep or GROMACS ended, and its error message, on one line.
std::string describeFailure(const ProcessResult& process);

}  // namespace lockstep
