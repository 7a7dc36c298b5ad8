#include "app/compare/replay/stepper.hpp"

#include "app/setup/machine.hpp"
#include "app/setup/planning.hpp"
#include "app/step/faults.hpp"

namespace lockstep::compare {

Stepper::Stepper(System system, const RunRequest& request, const Communicator& alone)
    : system_(std::move(system)) {
    constexpr int kListLifetime = 25;  // The usual 20 steps between frames need one search.
    constexpr double kDriftTolerance = 1e-6;
    System exact = system_;
    exact.list = {.driftTolerance = kDriftTolerance};
    const Environment environment = readEnvironment();
    plan_ = planRun(exact, {.placement = request.placement, .numerics = {.searchInterval = kListLifetime}},
                    {1, whyNoGpu(alone), environment});
    plan_.schedule.intervals = {.energy = 0, .momentumRemoval = system_.dynamics.intervals.momentumRemoval};
    claimMachine(alone, request.hardware, environment, usesGpu());
    peers_.emplace(alone, plan_, LinkTransports{});
    rank_.emplace(system_, plan_, *peers_, timers_);
    rank_->start();
    rank_->takeSums();  // The input's own state is never used, so a fault in it does not count.
}

StepWork Stepper::workAt(std::int64_t step, bool isLast) const {
    const std::int64_t age = step - *searchedAt_;
    const ListPlan& lists = plan_.schedule.lists;
    StepWork work = plan_.schedule.workAt(step);
    work.prunes = lists.prunes() && age % lists.pruneInterval == 0;
    work.searches = work.computesEnergy = work.measuresKineticEnergy = work.last = false;
    work.isSampled = isLast;
    return work;
}

Snapshot Stepper::advance(Snapshot from, std::int64_t to) {
    const SavedState start{.atoms = std::move(from),
                           .baths = std::vector<BathState>(system_.dynamics.couplingGroups.size())};
    rank_->resume(start);
    rank_->setBox(start.atoms.box);  // This also places the virtual sites.
    for (std::int64_t step = start.atoms.step; step <= to; ++step) {
        const bool searches = !searchedAt_ || step - *searchedAt_ >= plan_.schedule.lists.searchInterval;
        if (searches) {
            requireNoFault(step);
            searchedAt_ = step;
        }
        StepWork work = workAt(step, step == to);
        work.searches = searches;
        timers_.startStep(step, false);
        rank_->step(work);
    }
    requireNoFault(to);
    timers_.collect();
    return rank_->gatherSnapshot(to);
}

void Stepper::requireNoFault(std::int64_t step) {
    if (const FaultRecord fault = rank_->takeSums().fault; fault.occurred()) {
        throw errorFrom(fault, step, rank_->atomInSlot(fault.slot()));
    }
}

}  // namespace lockstep::compare
