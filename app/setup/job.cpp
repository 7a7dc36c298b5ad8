#include "app/setup/job.hpp"

#include <algorithm>
#include <set>

#include "app/setup/planning.hpp"
#include "app/setup/transport_choice.hpp"
#include "decomposition/rank_order.hpp"

namespace lockstep {

const char* Job::bufferLabel() const {
    const bool onDevice =
        plan.placement.update == Side::Device || (plan.hasMeshLink() && plan.placement.mesh == Side::Device);
    return onDevice ? "device" : "host";
}

Job prepareJob(const Options& options, const RunRequest& request, const Communicator& world,
               LayoutChoice choose) {
    Job job{options, readEnvironment()};
    const Resources resources{world.size(), whyNoGpu(world), job.environment};
    world.collectively([&] {
        job.input = loadRunnableInput(options.input);
        if (request.checkpoint) {
            job.resumed = loadCheckpoint(*request.checkpoint, job.input);
        }
        chooseSplit(job.input, request.numerics.tunesSplit, job.resumed);
        Intervals& intervals = job.input.system.dynamics.intervals;
        intervals.compressedPositions =
            request.intervals.compressedPositions.value_or(intervals.compressedPositions);
        intervals.energyFile = request.intervals.energyFile.value_or(intervals.energyFile);
        job.plan = planRun(job.input.system, request, resources, job.resumedState());
    });
    const std::vector<std::int64_t> starts =
        world.allGather(job.resumed ? job.resumed->state.reachedStep : -1);
    if (std::ranges::min(starts) != std::ranges::max(starts)) {
        throw CollectiveError(ExitCode::BadInput,
                              "the ranks see different checkpoints; give -cpi a file that all share");
    }
    if (choose != nullptr && request.layout.pmeRanks < 0 && !request.layout.grid) {
        const std::set nodes(world.nodesOfRanks().begin(), world.nodesOfRanks().end());
        world.onRoot([&] { job.plan.ranks = choose(job, world.size(), static_cast<int>(nodes.size())); });
        job.plan.ranks = world.broadcast(job.plan.ranks);
    }
    const std::vector<int> order = orderRanks(job.plan.ranks, world.nodesOfRanks());
    job.world = world.split(0, order[world.rank()]);
    job.machine =
        claimMachine(*job.world, request.hardware, job.environment, job.plan.usesGpu(job.world->rank()));
    if (!job.machine.processesShareGpuWithoutMps()) {
        job.plan.ppRanksOnGpu = std::max(job.machine.mostOnOneGpu(job.plan.ranks.ppRanks()), 1);
    }

    for (const std::vector<std::string>& notes :
         {options.given.notes, job.input.notes, job.plan.notes, notesOnTransportVariables(job.environment)}) {
        job.notes.insert(job.notes.end(), notes.begin(), notes.end());
    }
    if (!std::ranges::is_sorted(order)) {
        job.notes.emplace_back("Ranks are numbered anew, so that neighbours share a node.");
    }
    if (world.size() == 1 && (!options.comm.transports.empty() || options.comm.halo || options.comm.mesh)) {
        job.notes.emplace_back("The choice of transport changes nothing: one rank sends no messages.");
    }
    if (job.machine.ranksShareGpu()) {
        job.notes.emplace_back("Ranks share a GPU, so timings say nothing of a link between GPUs.");
    }
    if (job.machine.processesShareGpuWithoutMps()) {
        job.notes.emplace_back(
            "WARNING: processes share a GPU without MPS, so they take turns on it and the run is far "
            "slower. Start nvidia-cuda-mps-control -d, or use -ntmpi.");
    }
    return job;
}

}  // namespace lockstep
