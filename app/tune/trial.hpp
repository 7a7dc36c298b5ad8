#pragma once

#include <optional>

#include "app/tune/process_runner.hpp"

namespace lockstep::tune {

/// Launches a planned trial and reads its results. A run that fails or hangs is a result; one that the budget
/// or a signal cut short is none. The first run on a GPU names it in `record`.
std::optional<Trial> runTrial(Trial trial, Record& record, ProcessRunner& processes,
                              std::optional<double> timeout);

}  // namespace lockstep::tune
