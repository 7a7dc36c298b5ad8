#include "app/step/force_tasks.hpp"

namespace lockstep {

PairTask::PairTask(const AtomData& atoms, Region region, const System& system, const RunPlan& plan,
                   const CellGrid& grid)
    : ForceTask(atoms, plan.placement.pairs, region),
      list_(stream(), atoms.view(stream().side()), region, system, plan.grouping, plan.schedule.lists, grid),
      nonbonded_(stream(), atoms.view(stream().side()), region, system, plan.grouping,
                 plan.schedule.lists.imaging) {}

void PairTask::findWork(const StepContext& context, Share& share, PhaseTimers& timers) {
    const auto timer =
        timers.time(region() == Region::Interior ? Phase::Search : Phase::BoundarySearch, stream());
    share.listEntries += list_.search(context);
}

void PairTask::compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) {
    const bool interior = region() == Region::Interior;
    if (work.prunes) {
        const auto timer = timers.time(interior ? Phase::Prune : Phase::BoundaryPrune, stream());
        list_.prune();
    }
    const auto timer = timers.time(interior ? Phase::Pairs : Phase::BoundaryPairs, stream());
    nonbonded_.compute(list_.rows(), context);
}

void BondedTask::findWork(const StepContext& /*context*/, Share& share, PhaseTimers& timers) {
    const auto timer = timers.time(Phase::LocalTopology, stream());
    share.bondedTerms += bonded_.selectTerms();
}

void BondedTask::compute(const StepWork& /*work*/, const StepContext& context, PhaseTimers& timers) {
    const auto timer = timers.time(Phase::Bonded, stream());
    bonded_.compute(context);
}

}  // namespace lockstep
