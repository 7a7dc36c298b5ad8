// How long each rank would take with a GPU, or cores, of its own and no waiting.
#pragma once

#include <vector>

#include "app/setup/job.hpp"
#include "app/step/peers.hpp"

namespace lockstep {

struct SoloTimes {
    std::int64_t steps = 0;
    std::vector<double> msPerStep;  ///< By rank. Empty if none was timed.
};

/// Warms up until the second pair search, and then times whole lifetimes of the pair list, without output.
RunPlan soloPlanOf(RunPlan plan);

/// Runs such a `plan` on the job's input, and records what each rank receives. Then each rank in turn repeats
/// it alone. Throws `ExitCode::Fail` if one ends in other bits that way. Collective.
SoloTimes timeRanksAlone(const Job& job, const RunPlan& plan, const Communicator& world,
                         const LinkTransports& specs);

}  // namespace lockstep
