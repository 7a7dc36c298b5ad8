#pragma once

#include <chrono>
#include <string>

#include "app/cli/options.hpp"
#include "app/step/simulation.hpp"

namespace lockstep::mdrun {

/// One rank's reasons to save or stop a run: signals, -maxh and -cpt.
///
/// From its construction on, SIGTERM, SIGINT and SIGUSR1 only ask for a stop. A later SIGINT aborts.
class Interruptions {
public:
    Interruptions(const Options& options, const Communicator& world);

    Request poll();

    /// The log's line on why the run stopped at `step`. Collective.
    [[nodiscard]] std::string explainStop(std::int64_t step) const;

private:
    using Clock = std::chrono::steady_clock;

    const Options& options_;
    const Communicator& world_;
    Clock::time_point start_ = Clock::now(), lastSave_ = start_;
};

}  // namespace lockstep::mdrun
