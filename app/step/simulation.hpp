#pragma once

#include <optional>
#include <vector>

#include "app/step/domain_summary.hpp"
#include "app/step/energies.hpp"
#include "app/step/peers.hpp"
#include "app/step/phases.hpp"
#include "app/step/run_plan.hpp"
#include "app/step/saved_state.hpp"

namespace lockstep {

/// What rank 0 is shown after a step that computes globals.
struct StepReport {
    const StepWork& work;
    const Energies* energies;  ///< Null unless the step computed them.
    const Snapshot* snapshot;  ///< Null unless the step took one.
    const SavedState* saved;   ///< Null unless a checkpoint is due. It comes before this step's output.
};

/// In rising order of precedence. A run saves its state before it stops.
enum class Request { None, ResetTimers, Save, Stop };

struct RunControl {
    std::function<void(const StepReport&)> observe;  ///< Called on rank 0.
    std::function<Request()> poll;                   ///< If set, called on every rank before each search.
    const SavedState* resumeFrom = nullptr;          ///< On every rank; null starts from the input.
    std::function<void(std::int64_t step)> onReset;  ///< If set, called on rank 0 before the timers restart.
    /// If set, called on every rank before the run goes back. That reads the system's state and `resumeFrom`
    /// again.
    std::function<void()> beforeRewind;
    bool hashesOwnShare = false;
    bool timesPhases = true;  ///< Which takes some steps out of the graphs.
};

/// Complete on rank 0 only.
struct RunResult {
    /// If `RunControl` asks for it: on every rank, a hash of what it computed in the last step.
    std::uint64_t ownHash = 0;
    Energies firstEnergies, lastEnergies;
    Snapshot finalState;
    bool stoppedEarly = false;
    bool missedReset = false;  ///< The timers were to be restarted, but the run ended first.
    /// The first step at which the range of the forces widened, and the bits by which it has in all.
    std::optional<std::int64_t> widenedAt;
    int widening = 0;
    int rewinds = 0;  ///< How often an atom left its footprint and the run went back. On every rank.
    std::optional<double> drift;   ///< Of the conserved energy, in kJ/mol/ps per atom.
    std::int64_t listEntries = 0;  ///< Over all searches and ranks. It does not depend on the layout.

    std::vector<DomainSummary> domains;  ///< Of each rank, at the last search.

    // Since the timers were last reset.
    std::int64_t timedSteps = 0;
    double timedPicoseconds = 0;
    double wallSeconds = 0;
    std::vector<PhaseTimes> phasesByRank;
    std::vector<std::vector<TraceEvent>> traceByRank;

    /// What all ranks sent in `phases`.
    [[nodiscard]] std::int64_t bytesPerStep(std::initializer_list<Phase> phases) const;

    [[nodiscard]] double nsPerDay() const { return timedPicoseconds * 86.4 / wallSeconds; }
    [[nodiscard]] double msPerStep() const { return 1e3 * wallSeconds / static_cast<double>(timedSteps); }
};

Replay replayOf(const System& system, const RunPlan& plan, const Communicator& world,
                const LinkTransports& transports);

/// Runs the plan to its end, or until `control` stops it. Collective.
RunResult simulate(const System& system, const RunPlan& plan, const Communicator& world,
                   const LinkTransports& transports, const RunControl& control);

/// The same over the `Peers` of `world` that `connect` makes.
RunResult simulate(const System& system, const RunPlan& plan, const Communicator& world,
                   const std::function<Peers()>& connect, Replay replay, const RunControl& control);

}  // namespace lockstep
