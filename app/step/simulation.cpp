#include "app/step/simulation.hpp"

#include <algorithm>
#include <chrono>

#include "app/step/faults.hpp"
#include "app/step/graph_runner.hpp"
#include "app/step/pme_rank.hpp"
#include "app/step/pp_rank.hpp"
#include "comm/ranks/watchdog.hpp"

namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

/// How far a run has come. It outlives a `Runner`: when an atom leaves its rank's footprint on the mesh, the
/// run goes back to the last state that it kept, and a new `Runner` repeats the steps from there with wider
/// margins.
struct RunProgress {
    RunPlan plan;
    const SavedState* start = nullptr;  ///< Null for the input's state.
    SavedState kept;                    ///< The `start`, once the run has gone back to a state of its own.
    std::int64_t reportedStep = INT64_MIN;
    DriftMeter drift;
    RunResult result;
};

/// Takes one rank, of either role, through the schedule.
template <class Rank>
class Runner {
public:
    Runner(const System& system, RunProgress& progress, const Peers& peers, const RunControl& control,
           Replay replay)
        : system_(system),
          control_(control),
          mostWidening_(progress.plan.mostWidening),
          world_(peers.world),
          hooks_(peers.hooks),
          progress_(progress),
          schedule_(progress.plan.schedule),
          timers_(progress.plan.traces, control.timesPhases),
          evaluator_(system),
          pressure_(progress.start != nullptr
                        ? Barostat(system.dynamics, progress.start->atoms.box, progress.start->barostat)
                        : Barostat(system.dynamics, system.box,
                                   {.boxVelocity = system.dynamics.barostat.boxVelocity})) {
        const RunPlan& plan = progress.plan;
        schedule_.isSelfContained = plan.isSelfContained();
        schedule_.sumsOnStreams = peers.sumsOnStreams;
        world_.collectively([&] { rank_ = std::make_unique<Rank>(system, plan, peers, timers_); });
        graphs_.emplace(replay, control.timesPhases, world_, rank_->clock(), timers_,
                        [this](const StepWork& work) { queue(work); });
    }

    /// Returns false if an atom has left its footprint, and the progress has gone back.
    bool run() {
        start();
        std::int64_t step = schedule_.firstStep;
        std::vector<StepWork> next = schedule_.stretchFrom(step);
        while (step <= schedule_.lastStep.value_or(step)) {
            watchdog_.noteStep(step);
            const std::vector<StepWork> steps =
                pollRequests(step) ? schedule_.stretchFrom(step) : std::move(next);
            prepare(steps.front());
            graphs_->run(steps);
            result_.timedSteps += std::ssize(steps);
            step += std::ssize(steps);
            next = schedule_.stretchFrom(step);  // While the GPU is busy.
            if (!computeGlobals(steps)) {
                rewind();
                return false;
            }
        }
        finish();
        return true;
    }

private:
    static constexpr bool kHasAtoms = std::is_same_v<Rank, PpRank>;

    void start() {
        if (progress_.start == nullptr) {
            rank_->start();
        } else if constexpr (kHasAtoms) {
            rank_->resume(*progress_.start);
            widenForces(progress_.start->widening, schedule_.firstStep);
        } else {
            rank_->setBox(box());
        }
        if constexpr (kHasAtoms) {
            rank_->setPressure(pressure_);
        }
        reduceSums(rank_->takeSums(), schedule_.firstStep);
    }

    void widenForces(int bits, std::int64_t step) {
        if (bits > 0) {
            rank_->widenForces(bits);
            result_.widening += bits;
            result_.widenedAt = result_.widenedAt.value_or(step);
        }
    }

    void queue(const StepWork& work) {
        for (ChannelHook* hook : hooks_) {
            hook->beforeStep(work);
        }
        rank_->step(work);
        for (ChannelHook* hook : hooks_) {
            hook->afterStep(work);
        }
    }

    /// A checkpoint at a search step needs no steps repeated, so that is where runs stop. Returns whether a
    /// request has come.
    bool pollRequests(std::int64_t step) {
        if (!control_.poll || step <= std::max(schedule_.reportsFrom, progress_.reportedStep) ||
            !schedule_.searchesAt(step)) {
            return false;
        }
        const Request request = std::ranges::max(world_.allGather(control_.poll()));
        if (request == Request::ResetTimers && step < schedule_.resetStep.value_or(INT64_MAX)) {
            schedule_.resetStep = step;
        }
        if (request >= Request::Save) {
            schedule_.saveStep = step;
        }
        if (request == Request::Stop) {
            result_.stoppedEarly = step != schedule_.lastStep;
            schedule_.lastStep = step;
        }
        return request != Request::None;
    }

    void prepare(const StepWork& work) {
        if (work.resetsTimers && control_.onReset && work.step > progress_.reportedStep) {
            world_.onRoot([&] { control_.onReset(work.step); });
        }
        if (work.resetsTimers || work.step == schedule_.firstStep) {
            timers_.reset();
            result_.timedSteps = 0;
            start_ = Clock::now();
        }

        if constexpr (kHasAtoms) {
            if (work.searches && std::exchange(metStrongForce_, false)) {
                widenForces(std::min(kWideningBits, mostWidening_ - result_.widening), work.step);
            }
            if (work.keepsState) {
                kept_ = {.lists = schedule_.lists,
                         .baths = rank_->coupling().save(work.step),
                         .barostat = pressure_.barostat.state(),
                         .widening = result_.widening};
            }
        }
    }

    /// Sums energies over the ranks, applies the barostat and reports the last of `steps`. If rank 0 fails to
    /// write, every rank throws. Returns false, and reports nothing, if an atom has left its footprint.
    bool computeGlobals(std::span<const StepWork> steps) {
        const StepWork& work = steps.back();
        watchdog_.noteStep(work.step);
        watchdog_.notePhase("sums over ranks");
        timers_.collect();
        const GlobalSums globalSums = reduceSums(takeSums(work), work.step);
        metStrongForce_ = metStrongForce_ || globalSums.metStrongForce != 0;
        if (globalSums.fault.occurred()) {
            return false;
        }
        watchdog_.notePhase("output");
        const Clock::time_point computed = Clock::now();
        result_.wallSeconds = std::chrono::duration<double>(computed - start_).count();
        if (const auto aside = std::ranges::find_if(steps, &StepWork::setsEnergiesAside);
            aside != steps.end()) {
            reportSetAside(*aside);
        }
        if (work.takesSnapshot()) {
            result_.finalState = rank_->gatherSnapshot(work.step);
        }
        if (work.keepsState) {
            kept_.atoms = result_.finalState;
            kept_.atoms.forces = {};
        }
        Energies& energies = result_.lastEnergies;
        if constexpr (kHasAtoms) {
            if (work.computesEnergy && world_.rank() == 0) {
                energies = evaluator_.compute(work.step, globalSums.sums,
                                              rank_->coupling().kinetics(HostCopy::Latest), box());
            }
        }
        if (work.hasBarostat()) {
            applyBarostat(work, globalSums.sums);
        }
        report(work, pressure_);
        watchdog_.notePhase("between phases");
        if (work.isSampled) {
            start_ += Clock::now() - computed;
        }
        progress_.reportedStep = std::max(progress_.reportedStep, work.step);
        return true;
    }

    /// Collective.
    void rewind() {
        constexpr int kMarginFactor = 4;
        if (control_.beforeRewind) {
            control_.beforeRewind();
        }
        if (world_.broadcast(!kept_.atoms.positions.empty())) {
            progress_.kept = {
                .atoms = {world_.broadcast(kept_.atoms.step), world_.broadcast(kept_.atoms.box),
                          world_.broadcast(kept_.atoms.positions), world_.broadcast(kept_.atoms.velocities)},
                .baths = world_.broadcast(kept_.baths),
                .barostat = world_.broadcast(kept_.barostat),
                .widening = world_.broadcast(kept_.widening)};
            progress_.start = &progress_.kept;
            schedule_.firstStep = progress_.kept.atoms.step;
        }
        progress_.plan.schedule = schedule_;
        progress_.plan.marginFactor *= kMarginFactor;
        ++result_.rewinds;
        result_.widening = 0;  // Resuming restores it.
        std::ranges::for_each(hooks_, &ChannelHook::forgetChannels);
    }

    /// Waits for the steps so far, and returns their sums on this rank.
    GlobalSums takeSums(const StepWork& work) {
        const GlobalSums own = [&] {
            if constexpr (kHasAtoms) {
                rank_->copyCouplingsToHost(work, HostCopy::Latest);
                // A trace would give that search to the wrong step.
                if (schedule_.maySearchAheadAfter(work) && !progress_.plan.traces) {
                    return rank_->takeSumsBeforeSearch(work.step + 1);
                }
            }
            return rank_->takeSums();
        }();
        if (schedule_.sumsOnStreams && schedule_.intervals.barostat > 0) {
            if constexpr (kHasAtoms) {
                pressure_ = rank_->catchUpWithBarostat();
            }
            shareSoundPressure();
        }
        return own;
    }

    /// Collective.
    void shareSoundPressure() {
        pressure_ = world_.broadcast(pressure_);
        requireSound(pressure_, system_.interactions.cutoff);
    }

    void applyBarostat(const StepWork& work, const EnergySums& sums) {
        if constexpr (kHasAtoms) {
            pressure_ = rank_->applyBarostat(work, sums);
        }
        shareSoundPressure();
        if constexpr (!kHasAtoms) {
            if (work.movesBox) {
                rank_->setBox(box());
            }
        }
    }

    /// Counts the energies of a step that the host did not wait for.
    void reportSetAside(const StepWork& work) {
        if constexpr (kHasAtoms) {
            const EnergySums& sums = rank_->sumsSetAside();
            requireInRange(sums, work.step);
            const PressureState& pressure =
                schedule_.intervals.barostat > 0 ? rank_->pressureSetAside() : pressure_;
            result_.lastEnergies =
                evaluator_.compute(work.step, sums, rank_->coupling().kinetics(HostCopy::SetAside),
                                   work.hasBarostat() ? pressure.boxBefore : pressure.barostat.box());
            report(work, pressure);
        }
    }

    /// What the barostat adds to the conserved energy of a step. Parrinello-Rahman's box counts with the
    /// velocity that it had before it saw that step.
    [[nodiscard]] double barostatEnergy(const StepWork& work, const PressureState& after) const {
        return schedule_.boxHasInertia && work.hasBarostat()
                   ? Barostat(system_.dynamics, after.barostat.box(), after.stateBefore).energy()
                   : after.barostat.energy();
    }

    /// As of the latest step that computed globals.
    [[nodiscard]] const Box& box() const { return pressure_.barostat.box(); }

    void report(const StepWork& work, const PressureState& pressure) {
        if (work.isReported && work.step > progress_.reportedStep) {
            world_.onRoot([&] { reportOnRoot(work, pressure); });
        }
    }

    void reportOnRoot(const StepWork& work, const PressureState& pressure) {
        Energies& energies = result_.lastEnergies;
        if (work.computesEnergy && system_.dynamics.countsHeat()) {
            if (schedule_.intervals.barostat > 0) {
                energies.includeBarostat(barostatEnergy(work, pressure));
            }
            drift_.add(system_.dynamics.timeAt(work.step), energies.conserved / system_.atoms());
        }
        if (work.step == std::max(schedule_.firstStep, schedule_.reportsFrom)) {
            result_.firstEnergies = energies;
        }
        kept_.reachedStep = work.step;
        control_.observe({work, work.computesEnergy ? &energies : nullptr,
                          work.takesSnapshot() ? &result_.finalState : nullptr,
                          work.savesState ? &kept_ : nullptr});
    }

    void finish() {
        watchdog_.notePhase("final output");
        result_.missedReset =
            schedule_.resetStep ? schedule_.resetStep > schedule_.lastStep : schedule_.resetsOnRequest;
        result_.ownHash = control_.hashesOwnShare ? rank_->hashOwnShare() : 0;
        result_.phasesByRank = world_.allGather(timers_.totals());
        result_.traceByRank = world_.gatherVectorsOnRoot(timers_.trace());
        if constexpr (kHasAtoms) {
            result_.listEntries = rank_->listEntries();
            result_.domains = rank_->summaries();
        }
        result_.drift = drift_.hasSlope() ? std::optional(drift_.slope()) : std::nullopt;
        result_.timedPicoseconds = static_cast<double>(result_.timedSteps) * system_.dynamics.timeStep;
    }

    /// Adds up the ranks' sums, and ends the run on all if any met a fault, unless `rewind` can mend that.
    GlobalSums reduceSums(const GlobalSums& own, std::int64_t step) {
        GlobalSums total;
        for (const GlobalSums& globalSums : world_.allGather(own)) {
            total.merge(globalSums);
        }
        if (total.fault.occurred() && total.fault.kind() == FaultKind::StrayCharge) {
            return total;
        }
        if (total.fault.occurred()) {
            // Only the rank that met the earliest knows its atom.
            world_.collectively([&] {
                if (own.fault.word == total.fault.word) {
                    throw errorFrom(own.fault, step, rank_->atomInSlot(own.fault.slot()));
                }
            });
        }

        requireInRange(total.sums, step);
        return total;
    }

    const System& system_;
    const RunControl& control_;
    int mostWidening_;
    bool metStrongForce_ = false;  ///< Since the last search.
    const Communicator& world_;
    const std::vector<ChannelHook*>& hooks_;
    Watchdog& watchdog_ = Watchdog::own();
    RunProgress& progress_;
    Schedule schedule_;
    PhaseTimers timers_;
    EnergyEvaluator evaluator_;
    PressureState pressure_;
    std::unique_ptr<Rank> rank_;
    std::optional<GraphRunner> graphs_;

    Clock::time_point start_;
    DriftMeter& drift_ = progress_.drift;
    SavedState kept_;
    RunResult& result_ = progress_.result;
};

}  // namespace

std::int64_t RunResult::bytesPerStep(std::initializer_list<Phase> phases) const {
    std::int64_t bytes = 0;
    for (const PhaseTimes& times : phasesByRank) {
        for (const Phase phase : phases) {
            bytes += times[static_cast<int>(phase)].bytesSent;
        }
    }
    return bytes / timedSteps;
}

Replay replayOf(const System& system, const RunPlan& plan, const Communicator& world,
                const LinkTransports& transports) {
    const bool messagesFit = transports.joinStreams(world.ranksAreThreads()) &&
                             (world.size() == 1 || world.ranksAreThreads() || plan.usesProcessGraphs);
    const bool fieldChanges =
        std::ranges::any_of(system.interactions.electricField, [](const ElectricField& field) {
            return field.amplitude != 0 && (field.frequency != 0 || field.width > 0);
        });
    const bool lambdaChanges = system.perturbation && system.perturbation->changes();
    if (!plan.usesGraphs || plan.traces || plan.placement.uses(Side::Host) || fieldChanges || lambdaChanges ||
        !transports.hooks.empty() || !messagesFit) {
        return Replay::Never;
    }
    // Several ranks capture again after each repartition, and a long graph takes milliseconds to make.
    return world.size() == 1 ? Replay::Stretches : Replay::Steps;
}

RunResult simulate(const System& system, const RunPlan& plan, const Communicator& world,
                   const LinkTransports& transports, const RunControl& control) {
    const auto connect = [&] { return Peers(world, plan, transports); };
    return simulate(system, plan, world, connect, replayOf(system, plan, world, transports), control);
}

RunResult simulate(const System& system, const RunPlan& plan, const Communicator& world,
                   const std::function<Peers()>& connect, Replay replay, const RunControl& control) {
    const bool isPmeRank = plan.ranks.isPmeRank(world.rank());
    Watchdog::own().noteRank(world.rank());
    // A GPU may wait for another rank, and its host then blocks in CUDA, even while it closes the transports.
    const double gpuTimeout = world.size() > 1 && plan.usesGpu(world.rank()) ? world.timeout() : 0;
    RunProgress progress{plan, control.resumeFrom};
    for (bool ended = false; !ended;) {
        std::optional<Watchdog::ScopedTimeout> limit;
        const Peers peers = connect();
        const auto run = [&](auto&& runner) {
            limit.emplace(gpuTimeout, nullptr);
            return runner.run();
        };
        ended = isPmeRank ? run(Runner<PmeRank>(system, progress, peers, control, replay))
                          : run(Runner<PpRank>(system, progress, peers, control, replay));
    }
    return std::move(progress.result);
}

}  // namespace lockstep
