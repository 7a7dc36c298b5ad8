// The work of each kernel, and its time on one rank.
#pragma once

#include "app/plan/predict/machine_file.hpp"
#include "app/setup/job.hpp"
#include "app/step/simulation.hpp"

namespace lockstep::plan {

/// The count (see `kKernelUnits`) that each kernel handles in an average step. `listEntries` is the size of
/// the pair list.
PerKernel workOf(const Job& job, std::int64_t listEntries);

/// The seconds that each kernel takes in an average step, from a run on one rank.
PerKernel kernelTimesOf(const RunResult& result, const ListPlan& lists);

struct ReportedTimes {
    PerKernel seconds;
    std::string gpu;  ///< Empty for a run on the CPU.
};

/// The same from the JSON report of such a run. Throws `ExitCode::BadInput` unless that run had `job`'s input
/// and numerical options.
ReportedTimes readKernelTimes(const std::filesystem::path& report, const Job& job);

/// The factor by which a step slows down on this machine when `ranks` cores compute at once, for the slowest
/// of them. Cores share caches, a power budget and, in a virtual machine, perhaps one physical core. Takes
/// about a second.
double measureSlowdown(int ranks);

}  // namespace lockstep::plan
