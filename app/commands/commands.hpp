#pragma once

#include "app/setup/options.hpp"
#include "comm/communicator.hpp"

namespace lockstep {

// These two are collective.
ExitCode runMdrun(const Options& options, const Communicator& world);
ExitCode runCompare(const Options& options, const Communicator& world);

// These need neither a launcher nor a GPU.
ExitCode runPlan(const Options& options);
ExitCode runExport(const Options& options);

}  // namespace lockstep
