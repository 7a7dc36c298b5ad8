// mdrun -solo: how long each rank would take with a GPU, or cores, of its own and no waiting.
#pragma once

#include <string>
#include <vector>

#include "app/setup/links.hpp"

namespace lockstep::mdrun {

struct SoloTimes {
    std::int64_t steps = 0;
    std::vector<double> msPerStep;  ///< By rank. Empty without -solo.
};

/// Runs the job's first steps again and records what each rank receives. Then each rank in turn repeats them
/// alone. Throws `ExitCode::Fail` if one ends in other bits that way. Collective.
SoloTimes timeRanksAlone(const Job& job, const Links& links);

/// For the log.
std::string describeSolo(const Job& job, const SoloTimes& times);

}  // namespace lockstep::mdrun
