#include "app/step/pp_rank.hpp"

#include <algorithm>

#include "kernels/atoms/initial_state.hpp"

namespace lockstep {
PpRank::PpRank(const System& system, const RunPlan& plan, const Peers& peers, PhaseTimers& timers)
    : system_(system),
      plan_(plan),
      peers_(peers),
      timers_(timers),
      placement_(plan.placementOn(peers.world.rank())),
      atoms_(system, plan.grouping, plan.forceScale, placement_,
             Domain::ofRank(plan.ranks.grid, peers.world.rank()), plan.overlap || !peers.halo),
      meshStream_(placement_.mesh.value_or(Side::Host), Priority::Urgent),
      grid_(system.box, plan.schedule.lists.outerRadius, plan.grouping.groupCount()),
      sort_(haloStream(), atoms_.view(placement_.update), grid_),
      balancer_(*peers.sameRole, plan.ranks.grid, plan.balances),
      tasks_(makeForceTasks(atoms_, system, plan, grid_)),
      collective_(atoms_, system, plan, peers, timers),
      mesh_(makeMeshRole(system, plan, peers, meshStream_, timers)),
      leapfrog_(updateStream(), atoms_.view(placement_.update), system, plan.grouping),
      coupling_(updateStream(), atoms_.view(placement_.update), system, plan.grouping,
                peers.sameRole->size() > 1
                    ? std::bind_front(&Communicator::allReduceSum, peers.sameRole.get())
                    : SumOverRanks{}) {
    if (peers.halo) {
        domains_ = std::make_unique<Domains>(*peers.sameRole, *peers.halo, atoms_, haloStream(), grid_,
                                             plan.schedule.lists.outerRadius);
        if (Patches fragments = cutIntoFragments(system.topology, plan.grouping);
            !fragments.patches.empty()) {
            constraintHalo_ = std::make_unique<ConstraintHalo>(*peers.sameRole, *peers.halo, updateStream(),
                                                               atoms_.view(placement_.update),
                                                               std::move(fragments), leapfrog_.lincs());
        }
    }
}

void PpRank::start() {
    const Schedule& schedule = plan_.schedule;
    leapfrog_.findWork();
    if (!system_.dynamics.continuation) {
        constrainInput();
        if (schedule.intervals.momentumRemoval > 0) {
            coupling_.removeMomentum(schedule.firstStep);
        }
    }
    leapfrog_.placeSites();
    coupling_.measureBefore(schedule.firstStep);
}

void PpRank::constrainInput() {
    const StepContext context = atoms_.context(placement_.update, plan_.schedule.firstStep, false);
    if (constraintHalo_) {
        constraintHalo_->plan();
    }
    for (const Advance& pass : leapfrog_.initialPasses()) {
        leapfrog_.startPass(context, pass);
        if (constraintHalo_) {
            constraintHalo_->exchangeThroughHosts();
        }
        leapfrog_.finishPass();
    }
}

void PpRank::resume(const SavedState& state) {
    atoms_.setBox(state.atoms.box);
    mesh_->setBox(state.atoms.box);
    restoreAtoms(updateStream(), atoms_.view(placement_.update), plan_.grouping, state.atoms);
    coupling_.restore(state.atoms.step, state.baths);
}

void PpRank::setBox(const Box& box) {
    atoms_.setBox(box);
    mesh_->setBox(box);
    leapfrog_.placeSites();
}

void PpRank::holdFrozenAtoms(const Box& before) {
    if (!system_.topology.frozenAxes.empty()) {
        coupling_.holdFrozenAtoms(before);
        leapfrog_.placeSites();
    }
}

/// The step before computed globals, so every stream is idle.
void PpRank::repartition(const StepWork& work) {
    summaries_ = divideCompletely(peers_.world, system_.topology.bondedTermCount(),
                                  [&](bool widen) { return buildDomain(work, widen); });
    for (const DomainSummary& summary : summaries_) {
        listEntries_ += summary.listEntries;
    }
    mesh_->repartition(atoms_.view(meshStream_.side()), summaries_);
    if (peers_.mesh) {
        peers_.mesh->commit();
    }
}

DomainSummary PpRank::buildDomain(const StepWork& work, bool widen) {
    {
        const auto timer = timers_.time(domains_ ? Phase::Repartition : Phase::Sort, haloStream());
        domains_ ? domains_->repartition(balancer_.partition(), sort_, constraintHalo_.get(), widen)
                 : sort_.sortHome();
        atoms_.finishRepartition();
    }
    const AtomView& view = atoms_.view(placement_.update);
    DomainSummary summary{.slots = view.layout.homeSlots(), .domain = view.domain};
    samples_.reserve(updateStream(), summary.slots);
    leapfrog_.findWork();
    for (const std::unique_ptr<ForceTask>& task : tasks_) {
        task->findWork(atoms_.context(task->stream().side(), work.step, false), summary, timers_);
    }
    if (domains_) {
        balance(summary);
    }
    return summary;
}

void PpRank::balance(DomainSummary& summary) {
    summary.mustRedivide = balancer_.rebalance(summary.pairWork, [this](double density) {
        const auto timer = timers_.time(Phase::Repartition, haloStream());
        std::vector<WorkSample> samples;
        for (const std::unique_ptr<ForceTask>& task : tasks_) {
            task->sampleWork(density, samples);
        }
        return samples;
    });
    summary.load = balancer_.history();
}

Snapshot PpRank::gatherSnapshot(std::int64_t step) const {
    const int slots = atoms_.view(placement_.update).layout.homeSlots();
    const auto samples = peers_.sameRole->gatherVectorsOnRoot(samples_.fetch(updateStream(), slots));
    if (peers_.world.rank() != 0) {
        return {};
    }
    Snapshot snapshot = assembleSnapshot(step, system_, plan_.grouping, samples);
    snapshot.box = atoms_.view(placement_.update).box;
    return snapshot;
}

}  // namespace lockstep
