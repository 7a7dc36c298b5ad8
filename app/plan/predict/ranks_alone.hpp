#pragma once

#include <optional>

#include "app/plan/predict/step_model.hpp"
#include "app/setup/job.hpp"

namespace lockstep::plan {

/// Times each rank of a layout alone on the GPU that `job` has selected, as `mdrun -solo` does. Nothing for a
/// lone rank, for more than eight, under a launcher, or if they might take half of the GPU's free memory.
std::optional<BusiestRanks> timeBusiestRanks(const Job& job, const RankLayout& ranks, const Traffic& traffic);

}  // namespace lockstep::plan
