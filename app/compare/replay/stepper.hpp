#pragma once

#include "app/cli/run_request.hpp"
#include "app/step/pp_rank.hpp"

namespace lockstep::compare {

/// Takes steps of an input on one rank, from any state. It applies neither thermostat nor barostat, and its
/// pair list misses almost nothing.
class Stepper {
public:
    /// `alone` has one rank, and must outlive this. Only the placement and the hardware of `request` count.
    Stepper(System system, const RunRequest& request, const Communicator& alone);

    /// Forgets the pair list. Call it before a state that is not a slight change of the last result.
    void restart() { searchedAt_.reset(); }

    /// The state at step `to`, with its forces. Throws `ExitCode::RunFailed` if the steps are unstable.
    [[nodiscard]] Snapshot advance(Snapshot from, std::int64_t to);

    [[nodiscard]] const System& system() const { return system_; }
    [[nodiscard]] const Grouping& grouping() const { return plan_.grouping; }
    [[nodiscard]] bool usesGpu() const { return plan_.usesGpu(0); }

private:
    [[nodiscard]] StepWork workAt(std::int64_t step, bool isLast) const;
    void requireNoFault(std::int64_t step);

    System system_;
    RunPlan plan_;
    std::optional<Peers> peers_;
    PhaseTimers timers_;
    std::optional<PpRank> rank_;
    std::optional<std::int64_t> searchedAt_;
};

}  // namespace lockstep::compare
