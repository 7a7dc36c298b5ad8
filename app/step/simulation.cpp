#include "app/step/simulation.hpp"

#include <chrono>

#include "app/step/faults.hpp"
#include "app/step/mesh_rank.hpp"
#include "app/step/particle_rank.hpp"

namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

/// Takes one rank, of either role, through the schedule.
template <class Rank>
class Runner {
public:
    Runner(const System& system, const RunPlan& plan, const Peers& peers)
        : plan_(plan), world_(peers.world), timers_(plan.traces) {
        world_.together([&] { rank_ = std::make_unique<Rank>(system, plan, peers, timers_); });
    }

    [[nodiscard]] const Rank& rank() const { return *rank_; }

    /// After each reviewed step, rank 0 calls `review(work, sums)`, and all ranks stand or fall with that.
    template <class Review>
    void run(RunResult& result, const Review& review) {
        const Schedule& schedule = plan_.schedule;
        rank_->start();
        poolTallies(schedule.firstStep);
        Clock::time_point start;
        for (std::int64_t step = schedule.firstStep; step <= schedule.lastStep.value_or(step); ++step) {
            const StepWork work = schedule.workAt(step);
            if (work.resetsTimers || step == schedule.firstStep) {
                timers_.reset();
                result.timedSteps = 0;
                start = Clock::now();
            }
            timers_.startStep(step);
            rank_->step(work);
            ++result.timedSteps;

            if (work.isReviewed) {
                const Tally tally = poolTallies(step);
                result.wallSeconds = std::chrono::duration<double>(Clock::now() - start).count();

                timers_.collect();
                if (work.takesSnapshot()) {
                    result.finalState = rank_->gatherSnapshot(step);
                }
                world_.onFirstRank([&] { review(work, tally.sums); });
            }
        }
        result.phasesByRank = world_.gather(timers_.totals());
        result.traceByRank = world_.gatherVectorsOnFirst(timers_.trace());
    }

private:
    /// Waits for all ranks' work, and ends the run on all if any met a fault.
    Tally poolTallies(std::int64_t step) {
        const Tally own = rank_->takeTally();
        Tally total;
        for (const Tally& tally : world_.gather(own)) {
            total.merge(tally);
        }
        if (total.fault.occurred()) {
            // Only the rank that met the earliest knows its atom.
            world_.together([&] {
                if (own.fault.word == total.fault.word) {
                    throw errorFrom(own.fault, step, rank_->atomInSlot(own.fault.slot()));
                }
            });
        }

        return total;
    }

    const RunPlan& plan_;
    const Communicator& world_;
    PhaseTimers timers_;
    std::unique_ptr<Rank> rank_;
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

RunResult simulate(const System& system, const RunPlan& plan, const Communicator& world,
                   const LinkTransports& transports, const std::function<void(const StepReport&)>& observe) {
    const bool isMeshRank = plan.ranks.isMeshRank(world.rank());
    const Peers peers(world, isMeshRank, transports);
    RunResult result;
    if (isMeshRank) {
        Runner<MeshRank>(system, plan, peers).run(result, [](const StepWork&, const EnergySums&) {});
        return result;
    }

    Runner<ParticleRank> runner(system, plan, peers);
    DriftMeter drift;
    runner.run(result, [&](const StepWork& work, const EnergySums& sums) {
        if (work.computesEnergy) {
            result.lastEnergies = runner.rank().energies(work.step, sums);
            drift.add(system.dynamics.timeAt(work.step), result.lastEnergies.conserved / system.atoms());
        }
        if (work.step == plan.schedule.firstStep) {
            result.firstEnergies = result.lastEnergies;
        }
        observe({work, work.computesEnergy ? &result.lastEnergies : nullptr,
                 work.takesSnapshot() ? &result.finalState : nullptr});
    });

    result.listEntries = runner.rank().listEntries();
    result.drift = drift.hasSlope() ? std::optional(drift.slope()) : std::nullopt;
    result.timedPicoseconds = static_cast<double>(result.timedSteps) * system.dynamics.timeStep;
    return result;
}

}  // namespace lockstep
