// Runs trials and checks as child processes, and reads their results.
#pragma once

#include <optional>

#include "app/host/process_runner.hpp"
#include "app/tune/search.hpp"

namespace lockstep::tune {

/// Runs `command`, which `launchCommand` began, once for each of the layout's independent runs. If it starts
/// an MPS daemon, that is a new one, and is stopped again even if the runs are killed.
std::vector<ProcessResult> runLayout(CommandLine command, const Layout& layout, const Allocation& allocation,
                                     ProcessRunner& processes, double seconds);

/// Launches a planned trial and fills in its results, also if it fails or hangs. Returns nothing if the
/// budget or a signal cut it short. A run on a GPU writes the GPU's model into `record`.
std::optional<Trial> runTrial(Trial trial, Record& record, ProcessRunner& processes,
                              std::optional<double> timeout);

/// Runs the commands of one check. If one fails, the result has no verdict and says why. Returns nothing if
/// `seconds` run out.
std::optional<CheckResult> runCheck(CheckKind kind, const SearchSpace& space, const Record& record,
                                    ProcessRunner& processes, double seconds);

}  // namespace lockstep::tune
