#include "app/step/collective_forces.hpp"

#include <algorithm>

#include "app/step/step_context.hpp"
#include "kernels/collective/pull_force.hpp"
#include "kernels/collective/slab_correction.hpp"

namespace lockstep {

CollectiveForces::CollectiveForces(const AtomData& atoms, const System& system, const RunPlan& plan,
                                   const Peers& peers, PhaseTimers& timers)
    : atoms_(atoms), side_(plan.placement.update), timers_(timers) {
    const Stream& stream = atoms.stream(side_, Region::Boundary);
    if (!system.pull.coordinates.empty()) {
        forces_.push_back(std::make_unique<PullForce>(stream, atoms.view(side_), system, plan.grouping));
    }
    if (system.interactions.correctsSlab) {
        forces_.push_back(std::make_unique<SlabCorrection>(stream, atoms.view(side_), system, plan.grouping));
    }
    if (peers.halo && !empty()) {
        const int mostSums = (*std::ranges::max_element(forces_, {}, &CollectiveForce::mostSums))->mostSums();
        domainSums_.emplace(*peers.sameRole, *peers.halo, Exchange::Tag::Sums, stream, mostSums);
    }
}

void CollectiveForces::findWork() {
    for (const std::unique_ptr<CollectiveForce>& force : forces_) {
        force->findWork(atoms_.stream(side_, Region::Boundary));
    }
}

void CollectiveForces::measure(const StepWork& work) {
    const Stream& stream = atoms_.stream(side_, Region::Boundary);
    const SumOverDomains sumOverDomains = [this](std::span<std::int64_t> sums) {
        if (domainSums_) {
            domainSums_->add(sums);
        }
    };
    for (const std::unique_ptr<CollectiveForce>& force : forces_) {
        const auto timer = timers_.time(Phase::CollectiveSums, stream);
        force->measure(stream, contextOf(atoms_, side_, work), work.searches, sumOverDomains);
    }
}

void CollectiveForces::apply(const StepWork& work) const {
    const Stream& stream = atoms_.stream(side_, Region::Interior);
    for (const std::unique_ptr<CollectiveForce>& force : forces_) {
        const auto timer = timers_.time(Phase::CollectiveForces, stream);
        force->apply(stream, contextOf(atoms_, side_, work));
    }
}

}  // namespace lockstep
