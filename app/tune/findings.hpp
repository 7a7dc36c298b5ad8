// What `compare` and `doctor` have to say about the machine, for the report.
#pragma once

#include <optional>

#include "app/tune/process_runner.hpp"
#include "app/tune/search.hpp"

namespace lockstep::tune {

/// Runs the commands behind `topic`. If one fails, the finding says why; if `seconds` run out, there is none.
std::optional<Finding> examine(Topic topic, const Space& space, const Record& record,
                               ProcessRunner& processes, double seconds);

}  // namespace lockstep::tune
