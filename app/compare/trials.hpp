// Single runs of a job, each compared with the hashes of another, and the reruns that locate a difference.
#pragma once

#include <optional>
#include <string>

#include "app/compare/comparison.hpp"
#include "app/compare/hooks/injection.hpp"
#include "app/setup/job.hpp"

namespace lockstep::compare {

/// How one run is made.
struct Trial {
    std::string label;
    std::optional<LinkTransports> transports;  ///< Empty for the run on one rank.
    bool checksMessages = false;
    std::optional<double> jitterMicroseconds;
    std::optional<Injection> injection;
    /// If set, the run samples the state at every step of this range, and stops at its end.
    std::optional<StepRange> window;
};

/// What one run showed. `trace` and `result` are complete on rank 0 only; the rest is the same on all ranks.
struct Outcome {
    HashTrace trace;
    std::optional<RunResult> result;  ///< None if the run failed.
    std::vector<PathBytes> paths;
    std::optional<Difference> difference;  ///< As far as this run alone shows it.
    bool isStepExact = false;              ///< The state agreed one step before it differed.
    bool hung = false;                     ///< Messages are still pending, so no further run is possible.

    /// The rank whose domain held `position` at the last search. Nothing if the run failed.
    [[nodiscard]] std::optional<int> rankHolding(Position position) const;
};

/// Runs the trials of one job. Every call is collective.
class TrialRunner {
public:
    explicit TrialRunner(const Job& job);

    /// Runs `trial` and compares it with `expected`, which may be null. A failure on several ranks is
    /// returned as a difference. A failure on one rank is thrown, because then the input is at fault.
    [[nodiscard]] Outcome run(const Trial& trial, const HashTrace* expected) const;

    /// Reruns `suspect` and `baseline` to find the step, message and atom at which they first differ.
    /// `outcome` is that of `suspect`, and `trace` that of `baseline`. If a rerun hangs, this sets
    /// `outcome.hung`.
    [[nodiscard]] Difference locate(Trial suspect, Outcome& outcome, Trial baseline,
                                    const HashTrace& trace) const;

    /// A duplicate of the job's communicator, for sharing results. No run uses it, so it still works after a
    /// run has failed or hung.
    [[nodiscard]] const Communicator& controlComm() const { return *controlComm_; }

private:
    [[nodiscard]] RunPlan planFor(const Trial& trial) const;
    [[nodiscard]] RunResult simulateTraced(const Trial& trial, const Communicator& ranks,
                                           const LinkTransports& links, HashTrace& trace) const;
    void runOnAllRanks(const Trial& trial, Outcome& outcome) const;
    void explainHang(const Error& error, const std::optional<MessageId>& awaited,
                     Difference& difference) const;

    const Job& job_;
    std::unique_ptr<Communicator> controlComm_;
};

}  // namespace lockstep::compare
