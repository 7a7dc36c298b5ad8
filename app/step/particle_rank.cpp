#include "app/step/particle_rank.hpp"

#include <algorithm>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

SumOverRanks sumOver(const Communicator& ranks) {
    if (ranks.size() == 1) {
        return {};
    }
    return [&ranks](std::vector<std::int64_t>& values) {
        const std::vector<std::vector<std::int64_t>> shares = ranks.gatherVectors(values);
        std::ranges::fill(values, 0);
        for (const std::vector<std::int64_t>& share : shares) {
            std::ranges::transform(values, share, values.begin(), std::plus{});
        }
    };
}

std::unique_ptr<MeshRole> meshRoleOf(const System& system, const RunPlan& plan, const Peers& peers,
                                     const Stream& stream, PhaseTimers& timers) {
    if (!plan.placement.mesh) {
        return std::make_unique<MeshRole>();
    }
    if (peers.world.rank() == plan.ranks.meshHost()) {
        return std::make_unique<MeshServer>(system, plan.ranks, peers.mesh.get(), stream, timers);
    }
    return std::make_unique<MeshClient>(*peers.mesh, plan.ranks.meshHost(), stream, timers);
}

}  // namespace

ParticleRank::ParticleRank(const System& system, const RunPlan& plan, const Peers& peers, PhaseTimers& timers)
    : system_(system),
      plan_(plan),
      peers_(peers),
      timers_(timers),
      placement_(plan.placementOn(peers.world.rank())),
      atoms_(system, plan.grouping, placement_, Domain::ofRank(plan.ranks.grid, peers.world.rank()),
             plan.overlap || !peers.halo),
      meshStream_(placement_.mesh.value_or(Side::Host), Priority::Urgent),
      grid_(system.box, plan.schedule.lists.outerRadius, plan.grouping.groupCount()),
      sort_(haloStream(), atoms_.view(placement_.update), grid_),
      mesh_(meshRoleOf(system, plan, peers, meshStream_, timers)),
      leapfrog_(updateStream(), atoms_.view(placement_.update), system, plan.grouping),
      coupling_(updateStream(), atoms_.view(placement_.update), system, plan.grouping,
                sumOver(*peers.sameRole)),
      energyBook_(system) {
    tasks_.push_back(std::make_unique<PairTask>(atoms_, Region::Interior, system, plan, grid_));
    if (peers.halo) {
        domains_ = std::make_unique<Domains>(*peers.sameRole, *peers.halo, atoms_, haloStream(), system.box,
                                             grid_, plan.schedule.lists.outerRadius);
        tasks_.push_back(std::make_unique<PairTask>(atoms_, Region::Boundary, system, plan, grid_));
    }
    if (placement_.bonded) {
        tasks_.push_back(std::make_unique<BondedTask>(atoms_, *placement_.bonded, system, plan.grouping));
    }
}

void ParticleRank::start() {
    const Schedule& schedule = plan_.schedule;
    if (!system_.dynamics.continuation) {
        leapfrog_.constrainStart(atoms_.context(placement_.update, schedule.firstStep, false));
        if (schedule.intervals.momentumRemoval > 0) {
            coupling_.removeMomentum();
        }
    }
    coupling_.measureBefore(schedule.firstStep);
}

/// The step before was reviewed, so every stream is idle.
void ParticleRank::repartition(const StepWork& work) {
    const std::vector<Share> shares = divideCompletely(peers_.world, system_.topology.bondedTermCount(),
                                                       [&](bool widen) { return takeShare(work, widen); });
    for (const Share& share : shares) {
        listEntries_ += share.listEntries;
    }
    const AtomView& view = atoms_.view(meshStream_.side());
    const auto slots = static_cast<std::size_t>(placement_.mesh ? view.layout.homeSlots() : 0);
    mesh_->repartition({{view.positions, slots}, {view.meshForces, slots}}, shares);
    if (peers_.mesh) {
        peers_.mesh->commit();
    }
}

Share ParticleRank::takeShare(const StepWork& work, bool widen) {
    {
        const auto timer = timers_.time(domains_ ? Phase::Repartition : Phase::Sort, haloStream());
        domains_ ? domains_->repartition(sort_, widen) : sort_.sortHome();
        atoms_.finishRepartition();
    }
    Share share{atoms_.view(placement_.update).layout.homeSlots()};
    samples_.reserve(updateStream(), share.slots);
    for (const std::unique_ptr<ForceTask>& task : tasks_) {
        task->findWork(atoms_.context(task->stream().side(), work.step, false), share, timers_);
    }
    return share;
}

void ParticleRank::sampleAtoms() {
    const AtomView& view = atoms_.view(placement_.update);
    launch(updateStream(), view.layout.homeSlots(), SampleAtoms{view, samples_.data()});
}

Snapshot ParticleRank::gatherSnapshot(std::int64_t step) const {
    const int slots = atoms_.view(placement_.update).layout.homeSlots();
    const auto samples = peers_.sameRole->gatherVectorsOnFirst(samples_.fetch(updateStream(), slots));
    return peers_.world.rank() == 0 ? assembleSnapshot(step, system_, plan_.grouping, samples) : Snapshot{};
}

Energies ParticleRank::energies(std::int64_t step, const EnergySums& sums) const {
    return energyBook_.balance(step, sums, coupling_.kineticEnergy(), coupling_.thermostatEnergy());
}

}  // namespace lockstep
