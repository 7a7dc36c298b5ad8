#include "app/setup/job.hpp"

#include "app/setup/planning.hpp"
#include "decomposition/mesh_link.hpp"

namespace lockstep {

Probe Job::probe(const Communicator& world) const {
    return [this, &world](TransportKind kind) {
        return probeTransport(kind, world, plan.ranks.linkPeer(world.rank()), plan.linkSide(world.rank()),
                              plan.grouping.slotCount() * sizeof(Position));
    };
}

const char* Job::bufferLabel() const {
    const bool onDevice = plan.placement.update == Side::Device ||
                          (plan.ranks.meshRanks > 0 && plan.placement.mesh == Side::Device);
    return onDevice ? "device" : "host";
}

Job prepareJob(const Options& options, const Communicator& world) {
    Job job{options, readEnvironment()};
    const Resources resources{world.size(), whyNoGpu(world), job.environment};
    world.together([&] {
        requireMatchingLauncher(world.size(), job.environment);
        job.input = loadInput(options.input);
        requireRunnable(job.input);
        job.plan = planRun(job.input.system, options, resources);
    });
    job.machine = claimMachine(world, options, job.environment, job.plan.usesGpu(world.rank()));

    for (const std::vector<std::string>& notes :
         {options.notes, job.input.notes, job.plan.notes, notesOnTransportVariables(job.environment)}) {
        job.notes.insert(job.notes.end(), notes.begin(), notes.end());
    }
    if (job.machine.ranksShareGpu()) {
        job.notes.emplace_back(
            "The ranks share one GPU, so timings say nothing of a link between GPUs. Without MPS they take "
            "turns on it.");
    }
    return job;
}

}  // namespace lockstep
