#pragma once

#include "app/setup/options.hpp"
#include "app/step/run_plan.hpp"
#include "app/step/saved_state.hpp"

namespace lockstep {

/// What planning needs to know of the launch.
struct Resources {
    int ranks = 1;
    std::string whyNoGpu;  ///< Empty if every rank can use a GPU.
    Environment environment;
};

LayoutProblem layoutProblemOf(const System& system, const Grouping& grouping, const ListPlan& lists);

/// Decides the run. A pure function; it throws `ExitCode::BadInput` or `ExitCode::Unavailable`.
RunPlan planRun(const System& system, const Options& options, const Resources& resources,
                const SavedState* resumed = nullptr);

}  // namespace lockstep
