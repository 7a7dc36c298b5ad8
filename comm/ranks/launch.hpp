#pragma once

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Runs `command` on every rank: the launcher's processes if `threadRanks` is 0, else that many threads of
/// this process, with rank 0 on the calling one. For threads, call it before anything has started CUDA.
///
/// Rank 0 passes a `CollectiveError` to `report`, and all ranks return its code. That avoids two faults of
/// launchers: one rank's exit may hang the job, and MPI_Abort may lose the exit code. Any other failure
/// aborts all ranks with its code, and the first rank of each node to fail reports it. `timeout` limits every
/// wait, in seconds.
ExitCode runOnRanks(int threadRanks, const std::function<ExitCode(Communicator&)>& command,
                    const std::function<void(const Error&)>& report, double timeout = 600);

}  // namespace lockstep
