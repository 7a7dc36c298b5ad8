#pragma once

#include "app/cli/run_request.hpp"
#include "app/host/environment.hpp"
#include "app/step/run_plan.hpp"
#include "app/step/saved_state.hpp"

namespace lockstep {

/// What planning needs to know of the launch.
struct Resources {
    int ranks = 1;
    std::string whyNoGpu;  ///< Empty if every rank can use a GPU.
    Environment environment;
};

/// Adds to `notes` what the user should know. Throws `ExitCode::Unavailable` for a GPU that cannot be had.
Placement placeTasks(const System& system, const PlacementRequest& request, const Resources& resources,
                     std::vector<std::string>& notes);

/// The lists of the checkpoint, if there is one and they still serve. Otherwise new ones, with the reason in
/// `notes`.
ListPlan chooseLists(const System& system, const Grouping& grouping, std::optional<int> searchInterval,
                     const SavedState* resumed, std::vector<std::string>& notes);

LayoutProblem layoutProblemOf(const System& system, const Grouping& grouping, const ListPlan& lists);

/// Decides the run. A pure function; it throws `ExitCode::BadInput` or `ExitCode::Unavailable`.
RunPlan planRun(const System& system, const RunRequest& request, const Resources& resources,
                const SavedState* resumed = nullptr);

}  // namespace lockstep
