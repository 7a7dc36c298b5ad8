#pragma once

#include "app/io/checkpoint.hpp"
#include "app/setup/input.hpp"
#include "app/setup/machine.hpp"
#include "app/step/run_plan.hpp"

namespace lockstep {

/// A run that is ready to start: its input is read and checked, it is planned, and each rank has selected its
/// GPU. No file has been written yet.
struct Job {
    Options options;  ///< As the user gave them.
    Environment environment;
    /// The ranks, numbered as in `plan` and `machine`. That may differ from the launcher's order, except for
    /// rank 0.
    std::unique_ptr<Communicator> world;
    Input input;
    std::optional<Checkpoint> resumed;
    RunPlan plan;
    Machine machine;
    std::vector<std::string> notes;

    [[nodiscard]] const SavedState* resumedState() const { return resumed ? &resumed->state : nullptr; }

    /// Where message buffers are, for reports: "device" if the update or either end of the PP-PME link is on
    /// a GPU, and otherwise "host".
    [[nodiscard]] const char* bufferLabel() const;
};

/// Picks a layout of `ranks` ranks on `nodes` nodes for a job that has its input and plan.
using LayoutChoice = RankLayout (*)(const Job& job, int ranks, int nodes);

/// Plans `request` for the input that `options` name. `choose`, if given, decides where -npme and -dd do not.
/// Collective.
Job prepareJob(const Options& options, const RunRequest& request, const Communicator& world,
               LayoutChoice choose = nullptr);

}  // namespace lockstep
