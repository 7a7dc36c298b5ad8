#pragma once

#include "app/doctor/measurements.hpp"
#include "app/setup/input.hpp"

namespace lockstep::doctor {

/// An input and the messages that it sends on these ranks. Both are empty if there is none.
struct Workload {
    Input input;
    std::vector<PhaseMessages> messages;
};

/// Runs the first step of the input over `staged`, if a flag names an input or topol.tpr exists. Collective.
Workload traceWorkload(const Options& options, const Communicator& world);

}  // namespace lockstep::doctor
