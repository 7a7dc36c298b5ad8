// Single runs of a job, each held against the trail of another, and the reruns that locate a difference.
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
    std::optional<LinkTransports> transports;  ///< None runs on one rank.
    bool isAudited = false;
    std::optional<double> jitterMicroseconds;
    std::optional<Injection> injection;
    /// If set, the run samples every step of this and ends with it.
    std::optional<Bracket> window;
};

/// `trace` and `result` are complete on rank 0 only; the rest is the same on every rank.
struct Outcome {
    HashTrace trace;
    std::optional<RunResult> result;  ///< None if the run failed.
    std::vector<PathBytes> paths;
    std::optional<Difference> difference;  ///< As far as this run alone shows it.
    bool isPinned = false;                 ///< The state agreed one step before it differed.
    bool hung = false;                     ///< Messages are still open, so the ranks can do nothing more.

    /// The rank whose domain held `position` at the last search. Nothing if the run failed.
    [[nodiscard]] std::optional<int> rankHolding(Position position) const;
};

/// Every call is collective.
class Trials {
public:
    explicit Trials(const Job& job);

    /// A run on one rank that fails ends the comparison: that is the input's fault.
    [[nodiscard]] Outcome run(const Trial& trial, const HashTrace* expected) const;

    /// Narrows down how `outcome`, of `suspect`, differs from `trace`, of `baseline`, by running both again.
    /// That may hang too, and then sets `outcome.hung`.
    [[nodiscard]] Difference locate(Trial suspect, Outcome& outcome, Trial baseline,
                                    const HashTrace& trace) const;

    /// The ranks, on a communicator that no run uses and so none can leave out of step.
    [[nodiscard]] const Communicator& lifeline() const { return *lifeline_; }

private:
    [[nodiscard]] RunPlan planFor(const Trial& trial) const;
    [[nodiscard]] RunResult follow(const Trial& trial, const Communicator& ranks, const LinkTransports& links,
                                   HashTrace& trace) const;
    void runOnAllRanks(const Trial& trial, Outcome& outcome) const;
    void explainHang(const Error& error, const std::optional<Delivery>& awaited,
                     Difference& difference) const;

    const Job& job_;
    std::unique_ptr<Communicator> lifeline_;
};

}  // namespace lockstep::compare
