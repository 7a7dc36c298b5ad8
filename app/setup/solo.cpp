#include "app/setup/solo.hpp"

#include <fmt/format.h>

#include "app/step/simulation.hpp"
#include "comm/ranks/idle.hpp"
#include "comm/ranks/replay.hpp"
#include "comm/transport/message_log.hpp"

namespace lockstep {

RunPlan soloPlanOf(RunPlan plan) {
    constexpr int kFewestSteps = 50;
    const Schedule given = plan.schedule;
    const std::int64_t lifetime = given.lists.searchInterval;
    const std::int64_t start = (given.firstStep / lifetime + 1) * lifetime;
    Intervals intervals = given.intervals;
    intervals.log = intervals.positions = intervals.velocities = intervals.forces = 0;
    intervals.energyFile = intervals.compressedPositions = 0;
    plan.schedule = {.firstStep = given.firstStep,
                     .reportsFrom = given.firstStep,
                     .lastStep = start + (kFewestSteps + lifetime - 1) / lifetime * lifetime - 1,
                     .resetStep = start,
                     .boxHasInertia = given.boxHasInertia,
                     .intervals = intervals,
                     .lists = given.lists};
    plan.traces = false;
    plan.ppRanksOnGpu = 1;
    return plan;
}

SoloTimes timeRanksAlone(const Job& job, const RunPlan& plan, const Communicator& world,
                         const LinkTransports& specs) {
    // `transportFor` makes the transport of a link from its spec.
    const auto run = [&](const Communicator& ranks, Replay replay, const auto& transportFor) {
        const auto connect = [&] { return Peers(ranks, plan, specs, world.ranksAreThreads(), transportFor); };
        return simulate(job.input.system, plan, ranks, connect, replay,
                        {.observe = [](const StepReport&) {},
                         .resumeFrom = job.resumedState(),
                         .hashesOwnShare = true,
                         .timesPhases = false});
    };

    CollectiveResults collectives;
    MessageLog messages;
    const std::uint64_t wanted =
        run(RecordingCommunicator(world, collectives), Replay::Never, [&](const TransportSpec& spec) {
            return messages.recording(makeTransport(spec, world));
        }).ownHash;
    RunResult alone;
    for (int rank = 0; rank < world.size(); ++rank) {
        const auto repeat = [&](const Communicator& /*itself*/) {
            alone = run(ReplayingCommunicator(rank, world.nodesOfRanks(), collectives),
                        replayOf(job.input.system, plan, world, specs),
                        [&](const TransportSpec&) { return messages.replaying(); });
            if (alone.ownHash != wanted) {
                throw Error(ExitCode::Fail,
                            fmt::format("alone, rank {} ended in other bits than among the others", rank));
            }
        };
        whileOthersSleep(world, repeat, rank);
    }
    return {alone.timedSteps, world.allGather(alone.msPerStep())};
}

}  // namespace lockstep
