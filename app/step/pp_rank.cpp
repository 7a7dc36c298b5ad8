#include "app/step/pp_rank.hpp"

#include <algorithm>
#include <ranges>

#include "kernels/atoms/initial_state.hpp"

namespace lockstep {
namespace {

Priority interiorPriority(const System& system, const RunPlan& plan) {
    const bool goesFirst = plan.placement.pairs == Side::Device && plan.ranks.ranks() == 1 &&
                           chooseTiling(tilingFor(system, plan), gpu::capacity(), plan.grouping.groupSize,
                                        Region::Interior, plan.grouping.groupCount())
                               .goesFirst;
    return goesFirst ? Priority::Urgent : Priority::Normal;
}

}  // namespace

PpRank::PpRank(const System& system, const RunPlan& plan, const Peers& peers, PhaseTimers& timers)
    : system_(system),
      plan_(plan),
      peers_(peers),
      timers_(timers),
      placement_(plan.placementOn(peers.world.rank())),
      atoms_(system, plan.grouping, plan.forceScale, placement_,
             Domain::ofRank(plan.ranks.grid, peers.world.rank()), plan.overlap || !peers.halo,
             interiorPriority(system, plan)),
      meshStream_(placement_.mesh.value_or(Side::Host), Priority::Urgent),
      grid_(system.box, plan.schedule.lists.outerRadius, plan.grouping.groupCount()),
      sort_(plan.isSelfContained() ? updateStream() : haloStream(), atoms_.view(placement_.update), grid_),
      balancer_(*peers.sameRole, plan.ranks.grid, plan.balances),
      tasks_(makeForceTasks(atoms_, system, plan, grid_)),
      collective_(atoms_, system, plan, peers, timers),
      mesh_(makeMeshRole(system, plan, peers, meshStream_, atoms_.view(meshStream_.side()).geometry, timers)),
      leapfrog_(updateStream(), atoms_.view(placement_.update), system, plan.grouping),
      couplingSums_(system, plan, peers, updateStream()),
      coupling_(updateStream(), atoms_.view(placement_.update), system, plan.grouping,
                std::bind_front(&CouplingSums::add, &couplingSums_)) {
    if (plan.isSelfContained()) {
        couplingStream_.emplace(placement_.update, Priority::Urgent);
        sumsSetAside_ = {updateStream().onDevice() ? Memory::Pinned : Memory::Host, 1};
    }
    if (plan.schedule.intervals.barostat > 0) {
        pressure_.emplace(updateStream(), atoms_.view(placement_.update), system, coupling_.kineticSums());
    }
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
    coupling_.measureBefore(updateStream(), schedule.firstStep);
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
    adjustMeshToBox();
    restoreAtoms(updateStream(), atoms_.view(placement_.update), plan_.grouping, state.atoms);
    coupling_.restore(state.atoms.step, state.baths);
}

void PpRank::setBox(const Box& box) {
    atoms_.setBox(box);
    adjustMeshToBox();
    leapfrog_.placeSites();
}

void PpRank::widenForces(int bits) {
    atoms_.widenForces(bits);
    isSearchingAhead_ = false;
    tasks_.clear();
    tasks_ = makeForceTasks(atoms_, system_, plan_, grid_);
}

void PpRank::setPressure(const PressureState& state) {
    if (pressure_) {
        pressure_->set(state);
    }
}

const PressureState& PpRank::applyBarostat(const StepWork& work, const EnergySums& sums) {
    pressure_->apply({work.driftsBox, work.couplesPressure},
                     atoms_.context(placement_.update, work.step, true), sums);
    if (work.movesBox) {
        adjustAtomsToBox();
    }
    pressure_->copyToHost(HostCopy::Latest);
    updateStream().synchronize();
    const PressureState& state = pressure_->onHost(HostCopy::Latest);
    if (work.movesBox && state.failure == BarostatFailure::None) {
        atoms_.noteBox(state.barostat.box());
        adjustMeshToBox();
    }
    return state;
}

void PpRank::adjustAtomsToBox() {
    pressure_->adjustAtoms();
    leapfrog_.placeSites();
}

void PpRank::adjustMeshToBox() {
    if (placement_.mesh) {
        updated_.record(updateStream());
        meshStream_.wait(updated_);
        mesh_->followBox();
        join(meshStream_);
    }
}

void PpRank::copyCouplingsToHost(const StepWork& work, HostCopy copy) {
    if (work.computesEnergy) {
        coupling_.copyToHost(copy);
    }
    if (pressure_ && peers_.sumsOnStreams) {
        pressure_->copyToHost(copy);
    }
}

const PressureState& PpRank::catchUpWithBarostat() {
    atoms_.noteBox(pressure_->onHost(HostCopy::Latest).barostat.box());
    return pressure_->onHost(HostCopy::Latest);
}

/// All of it goes into one stream, because a stream that waits slows the launches of the others.
GlobalSums PpRank::takeSumsBeforeSearch(std::int64_t nextStep) {
    return atoms_.takeSums([&] {
        sortSelfContained();
        startSearches(nextStep);
        isSortedAhead_ = isSearchingAhead_ = true;
    });
}

void PpRank::sortSelfContained() {
    const auto timer = timers_.time(Phase::Sort, updateStream());
    sort_.sortHome();
    sorted_.record(updateStream());
}

int PpRank::atomInSlot(int slot) const {
    if (!isSortedAhead_) {
        return atoms_.atomInSlot(slot);
    }
    const Layout& layout = atoms_.view(placement_.update).layout;
    std::vector<int> order(layout.homeGroups);
    updateStream().copy(order.data(), sort_.order(), order.size());
    updateStream().synchronize();
    const auto place = static_cast<int>(std::ranges::find(order, slot / layout.groupSize) - order.begin());
    return atoms_.atomInSlot(place * layout.groupSize + slot % layout.groupSize);
}

/// The step before computed globals, so no stream holds any of its work.
void PpRank::repartition(const StepWork& work) {
    summaries_ = divideCompletely(peers_.world, system_.topology.bondedTermCount(),
                                  [&](bool widen) { return buildDomain(work, widen); });
    for (const DomainSummary& summary : summaries_) {
        listEntries_ += summary.listEntries;
    }
    mesh_->attach(atoms_.view(meshStream_.side()));
    if (peers_.mesh) {
        peers_.mesh->commit();
    }
    couplingSums_.useChannels();
}

DomainSummary PpRank::buildDomain(const StepWork& work, bool widen) {
    if (plan_.isSelfContained()) {
        if (!std::exchange(isSortedAhead_, false)) {
            sortSelfContained();
        }
        haloStream().wait(sorted_);
        if (placement_.mesh) {
            meshStream_.wait(sorted_);
        }
    } else {
        meshStream_.synchronize();  // It may still be sorting the atoms of an earlier attempt.
        const auto timer = timers_.time(domains_ ? Phase::Repartition : Phase::Sort, haloStream());
        domains_ ? domains_->repartition(balancer_.partition(), sort_, constraintHalo_.get(), widen)
                 : sort_.sortHome();
        atoms_.finishRepartition();
    }
    const AtomView& view = atoms_.view(placement_.update);
    DomainSummary summary{.slots = view.layout.homeSlots(), .domain = view.domain};
    samples_.reserve(updateStream(), summary.slots);
    leapfrog_.findWork();
    if (!std::exchange(isSearchingAhead_, false)) {
        startSearches(work.step);
    }
    mesh_->regroup(atoms_.view(meshStream_.side()));
    for (const std::unique_ptr<ForceTask>& task : tasks_) {
        task->findWork(summary, timers_);
    }
    collective_.findWork();
    if (domains_) {
        balance(summary);
    }
    return summary;
}

void PpRank::startSearches(std::int64_t step) {
    // The boundary's search is the longer, and leaves multiprocessors idle for the interior's.
    for (const std::unique_ptr<ForceTask>& task : std::views::reverse(tasks_)) {
        task->startSearch(atoms_.context(task->stream().side(), step, false), timers_);
    }
}

void PpRank::balance(DomainSummary& summary) {
    for (const std::unique_ptr<ForceTask>& task : tasks_) {
        summary.pairWork += task->countWork();
    }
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

std::uint64_t PpRank::hashOwnShare() const {
    Hash hash;
    for (const AtomSample& sample :
         samples_.fetch(updateStream(), atoms_.view(placement_.update).layout.homeSlots())) {
        hash.add(sample.position);
        hash.add(std::array{sample.velocity, sample.force});
    }
    return hash.value();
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
