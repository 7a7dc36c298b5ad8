#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "app/step/peers.hpp"
#include "app/step/phase_timers.hpp"
#include "app/step/run_plan.hpp"
#include "decomposition/domain_sums.hpp"
#include "kernels/collective/collective_force.hpp"

namespace lockstep {

/// The input's forces that need sums over all domains: the pull code and the slab correction. They run on the
/// update's side. Their sums are boundary work, which hides behind the interior's.
class CollectiveForces {
public:
    /// Does not communicate.
    CollectiveForces(const AtomData& atoms, const System& system, const RunPlan& plan, const Peers& peers,
                     PhaseTimers& timers);

    [[nodiscard]] bool empty() const { return forces_.empty(); }

    /// After a repartition.
    void findWork();
    /// Queues the sums in the boundary stream. Collective over the PP ranks.
    void measure(const StepWork& work);
    /// Queues the forces in the interior stream, which must have the sums and the interior's forces.
    void apply(const StepWork& work) const;

private:
    const AtomData& atoms_;
    Side side_;
    PhaseTimers& timers_;
    std::vector<std::unique_ptr<CollectiveForce>> forces_;
    std::optional<DomainSums> domainSums_;  ///< Empty with one domain.
};

}  // namespace lockstep
