#pragma once

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Runs `command` on every rank: the launcher's processes if `threadRanks` is 0, else that many threads of
/// this process, with rank 0 on the calling one. Call it before anything has started CUDA.
///
/// A `CollectiveError` goes to `report` once, and the ranks leave together: under some launchers one rank's
/// exit hangs the job, and an abort loses the exit code. Any other failure ends all ranks at once with its
/// code, and is reported by the first rank of a node to meet one. `timeout` is that of all waits, in seconds.
ExitCode runOnRanks(int threadRanks, const std::function<ExitCode(Communicator&)>& command,
                    const std::function<void(const Error&)>& report, double timeout = 600);

}  // namespace lockstep
