#pragma once

#include <optional>

#include "app/compare/hooks/injection.hpp"
#include "app/setup/job.hpp"

namespace lockstep::compare {

/// What compare's own flags ask of the runs.
struct CompareRequest {
    int repeats = 3;
    std::optional<double> jitterMicroseconds;
    std::optional<Injection> injection;
    bool injectsOnce = false;  ///< Into the last repeat only.
};

/// `request`, with the timers restarted halfway unless it says when. The run must then have an end.
RunRequest timedRun(RunRequest request);

/// Shortens the job's run if the input's is too long to repeat, and reads the flags. Throws
/// `ExitCode::BadInput`.
CompareRequest readRequest(Job& job);

}  // namespace lockstep::compare
