#include "app/step/force_tasks.hpp"

namespace lockstep {

void PairTask::compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) {
    if (work.searches) {
        const auto timer = timers.time(Phase::Search, stream());
        list_.search(context);
    }
    if (work.prunes) {
        const auto timer = timers.time(Phase::Prune, stream());
        list_.prune();
    }
    const auto timer = timers.time(Phase::Pairs, stream());
    nonbonded_.compute(list_.rows(), context);
}

void BondedTask::compute(const StepWork& /*work*/, const StepContext& context, PhaseTimers& timers) {
    const auto timer = timers.time(Phase::Bonded, stream());
    bonded_.compute(context);
}

void MeshTask::compute(const StepWork& work, const StepContext& context, PhaseTimers& timers) {
    if (work.searches) {
        const auto timer = timers.time(Phase::MeshRegroup, stream());
        mesh_.regroup();
    }
    {
        const auto timer = timers.time(Phase::MeshSpread, stream());
        mesh_.spread();
    }
    {
        const auto timer = timers.time(Phase::MeshSolve, stream());
        mesh_.solve(context);
    }
    const auto timer = timers.time(Phase::MeshGather, stream());
    mesh_.gather(context);
}

}  // namespace lockstep
