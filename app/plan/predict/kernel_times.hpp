#pragma once

#include "app/plan/predict/kernel_costs.hpp"
#include "app/setup/job.hpp"
#include "app/step/simulation.hpp"

namespace lockstep::plan {

/// How many of its unit each kernel handles in an average step. `listEntries` are those of one search.
PerKernel workOf(const Job& job, std::int64_t listEntries);

/// The seconds that each kernel takes in an average step, from a run on one rank.
PerKernel kernelTimesOf(const RunResult& result, const ListPlan& lists);

/// The same from the report of such a run. Throws `ExitCode::BadInput` unless it was of `job`'s input and
/// numerics.
struct ReportedTimes {
    PerKernel seconds;
    std::string gpu;  ///< Empty for a run on the CPU.
};
ReportedTimes readKernelTimes(const std::filesystem::path& report, const Job& job);

}  // namespace lockstep::plan
