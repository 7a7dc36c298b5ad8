#include "app/step/force_tasks.hpp"

#include <algorithm>
#include <cmath>

namespace lockstep {

PairTask::PairTask(const AtomData& atoms, Region region, const System& system, const RunPlan& plan,
                   const CellGrid& grid)
    : ForceTask(atoms, plan.placement.pairs, region),
      countsWork_(plan.hasHalo()),
      list_(stream(), atoms.view(stream().side()), region, system, plan.grouping, plan.schedule.lists, grid),
      nonbonded_(stream(), atoms.view(stream().side()), region, system, plan.grouping) {
    if (system.topology.hasPerturbedAtoms()) {
        perturbed_.emplace(stream(), atoms.view(stream().side()), region, system, plan.grouping);
    }
    if (system.interactions.dispersionTolerance) {
        dispersion_.emplace(stream(), atoms.view(stream().side()), region, system, plan.grouping);
    }
}

void PairTask::findWork(const StepContext& context, DomainSummary& summary, PhaseTimers& timers) {
    const auto timer =
        timers.time(region() == Region::Interior ? Phase::Search : Phase::BoundarySearch, stream());
    nonbonded_.findWork();
    summary.listEntries += list_.search(context);
    if (countsWork_) {
        list_.prune();
        work_ = list_.countWork();
        summary.pairWork += work_;
    }
    if (perturbed_) {
        perturbed_->findAtoms();
    }
}

void PairTask::compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) {
    const bool interior = region() == Region::Interior;
    if (work.prunes && !(countsWork_ && work.searches)) {
        const auto timer = timers.time(interior ? Phase::Prune : Phase::BoundaryPrune, stream());
        list_.prune();
    }
    const auto timer = timers.time(interior ? Phase::Pairs : Phase::BoundaryPairs, stream());
    nonbonded_.compute(list_.rows(), context);
    if (perturbed_) {
        perturbed_->compute(list_.rows(), context);
    }
    if (dispersion_) {
        dispersion_->compute(list_.rows(), context);
    }
}

void PairTask::sampleWork(double density, std::vector<WorkSample>& samples) {
    const auto count = static_cast<int>(std::ceil(density * static_cast<double>(work_)));
    std::ranges::copy(list_.sampleWork(count), std::back_inserter(samples));
}

std::vector<std::unique_ptr<ForceTask>> makeForceTasks(const AtomData& atoms, const System& system,
                                                       const RunPlan& plan, const CellGrid& grid) {
    std::vector<std::unique_ptr<ForceTask>> tasks;
    tasks.push_back(std::make_unique<PairTask>(atoms, Region::Interior, system, plan, grid));
    if (plan.hasHalo()) {
        tasks.push_back(std::make_unique<PairTask>(atoms, Region::Boundary, system, plan, grid));
    }
    if (plan.placement.bonded) {
        tasks.push_back(std::make_unique<BondedTask>(atoms, *plan.placement.bonded, system, plan.grouping));
    }
    return tasks;
}

void BondedTask::findWork(const StepContext& /*context*/, DomainSummary& summary, PhaseTimers& timers) {
    const auto timer = timers.time(Phase::LocalTopology, stream());
    summary.bondedTerms += bonded_.selectTerms();
}

void BondedTask::compute(const StepWork& /*work*/, const StepContext& context, PhaseTimers& timers) {
    const auto timer = timers.time(Phase::Bonded, stream());
    bonded_.compute(context);
}

}  // namespace lockstep
