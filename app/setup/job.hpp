#pragma once

#include "app/io/checkpoint.hpp"
#include "app/setup/input.hpp"
#include "app/setup/machine.hpp"

#include "app/step/run_plan.hpp"

namespace lockstep {

/// A run that is read, checked and planned, on ranks that hold their GPUs. No file has been touched.
struct Job {
    Options options;  ///< As the user gave them.
    Environment environment;
    /// The ranks in the order that `plan` and `machine` know them by. The first is the launcher's first.
    std::unique_ptr<Communicator> world;
    Input input;
    std::optional<Checkpoint> resumed;
    RunPlan plan;
    Machine machine;
    std::vector<std::string> notes;

    [[nodiscard]] const SavedState* resumedState() const { return resumed ? &resumed->state : nullptr; }

    /// "device" if the state, or an end of the link to the mesh, is there; else "host".
    [[nodiscard]] const char* bufferLabel() const;
};

/// Plans `request` for the input that `options` name. Collective.
Job prepareJob(const Options& options, const RunRequest& request, const Communicator& world);

}  // namespace lockstep
