#pragma once

#include <chrono>
#include <string>

#include "app/cli/options.hpp"
#include "app/step/simulation.hpp"

namespace lockstep::mdrun {

/// One rank's reasons to save or stop a run, or to restart its timers: signals, -maxh, -cpt and -resethway.
class Interruptions {
public:
    Interruptions(const Options& options, const Communicator& world);

    /// From now on, SIGTERM, SIGINT and SIGUSR1 only ask for a stop, and a later SIGINT aborts. Until now
    /// they end the process at once, as set-up has nothing to save.
    static void catchSignals();

    Request poll();

    /// The log's line on why the run stopped at `step`. Collective.
    [[nodiscard]] std::string explainStop(std::int64_t step) const;

private:
    using Clock = std::chrono::steady_clock;

    const Options& options_;
    const Communicator& world_;
    bool awaitsHalfTime_;
    Clock::time_point start_ = Clock::now(), lastSave_ = start_;
};

}  // namespace lockstep::mdrun
