#pragma once

#include <optional>

#include "app/compare/hooks/injection.hpp"
#include "app/gromacs/capabilities.hpp"
#include "app/setup/job.hpp"

namespace lockstep::compare {

/// What compare's own flags ask of the runs.
struct CompareRequest {
    int repeats = 3;
    std::optional<double> jitterMicroseconds;
    std::optional<Injection> injection;
    bool injectsOnce = false;                               ///< Into the last repeat only.
    std::optional<std::filesystem::path> faultyTrajectory;  ///< To be written by a run with the injection.
    int frameInterval = 0;                                  ///< Of that trajectory.
    GromacsBuild gromacs;                                   ///< For which commands are printed.
};

/// The user's request without trajectory frames or a timeline. Only the second half of the run is timed,
/// unless -resetstep is given, so the run must have a last step.
RunRequest requestForComparing(RunRequest request);

/// The steps between the frames of a trajectory that is written to be checked. Throws `ExitCode::BadInput`.
int frameIntervalOf(const Options& options, const Dynamics& dynamics);

/// Shortens the job's run if the input's is too long to repeat, and reads the flags. Throws
/// `ExitCode::BadInput`.
CompareRequest readRequest(Job& job);

}  // namespace lockstep::compare
