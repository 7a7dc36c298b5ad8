#pragma once

#include <string>

#include "app/step/simulation.hpp"

namespace lockstep::mdrun {

/// The run's timeline in the Trace Event format, which Perfetto opens: a process for each rank, and a track
/// for each of its streams and for its messages to each other rank.
std::string formatTrace(const RankLayout& ranks, const RunResult& result);

}  // namespace lockstep::mdrun
