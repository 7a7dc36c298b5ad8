#include "app/step/simulation.hpp"

#include <chrono>

#include "app/step/mesh_rank.hpp"
#include "app/step/particle_rank.hpp"

namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

/// Takes `rank` through the schedule. After each reviewed step, all ranks stand or fall with `review(work,
/// tally)`.
template <class Rank, class Review>
void runSteps(Rank& rank, const Schedule& schedule, const Communicator& world, PhaseTimers& timers,
              RunResult& result, const Review& review) {
    Clock::time_point start = Clock::now();
    for (std::int64_t step = schedule.firstStep; step <= schedule.lastStep.value_or(step); ++step) {
        const StepWork work = schedule.workAt(step);
        if (work.resetsTimers) {
            timers.reset();
            result.timedSteps = 0;
            start = Clock::now();
        }
        rank.step(work);
        ++result.timedSteps;
        if (work.isReviewed) {
            Tally total;
            for (const Tally& tally : world.gather(rank.takeTally())) {
                total.merge(tally);
            }
            result.wallSeconds = std::chrono::duration<double>(Clock::now() - start).count();
            timers.collect();
            world.together([&] { review(work, total); });
        }
    }
}

}  // namespace

RunResult simulate(const System& system, const RunPlan& plan, const Communicator& world,
                   std::optional<TransportKind> transport,
                   const std::function<void(const StepReport&)>& observe) {
    const std::unique_ptr<Transport> link = transport ? makeTransport(*transport, world) : nullptr;
    PhaseTimers timers;
    RunResult result;

    if (plan.ranks.isMeshRank(world.rank())) {
        std::unique_ptr<MeshRank> rank;
        world.together([&] { rank = std::make_unique<MeshRank>(system, plan, world.rank(), *link, timers); });
        runSteps(*rank, plan.schedule, world, timers, result, [](const StepWork&, const Tally&) {});
    } else {
        std::unique_ptr<ParticleRank> rank;
        world.together([&] { rank = std::make_unique<ParticleRank>(system, plan, link.get(), timers); });
        DriftMeter drift;
        runSteps(*rank, plan.schedule, world, timers, result, [&](const StepWork& work, const Tally& tally) {
            rank->failOn(tally.fault, work.step);
            if (work.computesEnergy) {
                result.lastEnergies = rank->energies(work.step, tally.sums);
                drift.add(system.dynamics.timeAt(work.step), result.lastEnergies.conserved / system.atoms());
            }
            if (work.step == plan.schedule.firstStep) {
                result.firstEnergies = result.lastEnergies;
            }
            observe({work, work.computesEnergy ? &result.lastEnergies : nullptr,
                     work.takesSnapshot() ? &rank->snapshot() : nullptr});
        });
        result.finalState = rank->snapshot();
        result.drift = drift.hasSlope() ? std::optional(drift.slope()) : std::nullopt;
    }
    result.timedPicoseconds = static_cast<double>(result.timedSteps) * system.dynamics.timeStep;
    result.phasesByRank = world.gather(timers.totals());
    return result;
}

}  // namespace lockstep
