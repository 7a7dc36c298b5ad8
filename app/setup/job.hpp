#pragma once

#include "app/setup/input.hpp"
#include "app/setup/machine.hpp"
#include "app/setup/transport_choice.hpp"
#include "app/step/run_plan.hpp"

namespace lockstep {

/// A run that is read, checked and planned, on ranks that hold their GPUs. No file has been touched.
struct Job {
    Options options;
    Environment environment;
    Input input;
    RunPlan plan;
    Machine machine;
    std::vector<std::string> notes;

    /// Tries a transport with this job's own messages. Collective.
    [[nodiscard]] Probe probe(const Communicator& world) const;
    /// "device" if either end of the link has its buffers there, or, without a link, the state; else "host".
    [[nodiscard]] const char* bufferLabel() const;
};

/// Collective.
Job prepareJob(const Options& options, const Communicator& world);

}  // namespace lockstep
