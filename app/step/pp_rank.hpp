#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "app/step/collective_forces.hpp"
#include "app/step/coupling_sums.hpp"
#include "app/step/domain_summary.hpp"
#include "app/step/force_tasks.hpp"
#include "app/step/mesh_roles.hpp"
#include "app/step/peers.hpp"
#include "app/step/saved_state.hpp"
#include "decomposition/domains.hpp"
#include "kernels/atoms/atom_sample.hpp"
#include "kernels/coupling/coupling.hpp"
#include "kernels/coupling/pressure_control.hpp"
#include "kernels/update/leapfrog.hpp"

namespace lockstep {

/// A particle-particle (PP) rank: it owns the atoms of one domain, and computes their short-range forces.
/// pp_step.cpp has the step; pp_rank.cpp has what happens before and between steps.
class PpRank {
public:
    /// Does not communicate.
    PpRank(const System& system, const RunPlan& plan, const Peers& peers, PhaseTimers& timers);

    /// Readies the input's state for the first step. Collective over the PP ranks.
    void start();
    /// Instead of `start`. Does not communicate.
    void resume(const SavedState& state);
    /// Queues one step. Collective.
    void step(const StepWork& work);

    [[nodiscard]] StepClock& clock() { return atoms_.clock(); }

    /// Sets the box from outside, between steps. The positions scale with it.
    void setBox(const Box& box);
    /// Widens the range of the forces by so many more bits, before a step that searches.
    void widenForces(int bits);
    /// Sets the barostat, if there is one, before the first step.
    void setPressure(const PressureState& state);
    /// Applies the barostat after a step that computed globals, whose `sums` are over all ranks. Waits for
    /// it.
    const PressureState& applyBarostat(const StepWork& work, const EnergySums& sums);

    /// Queues copies of what the host reads of the couplings after `work`. `takeSums` waits for them.
    void copyCouplingsToHost(const StepWork& work, HostCopy copy);
    /// After those two, where the steps have queued the barostat themselves: learns what it has done.
    const PressureState& catchUpWithBarostat();
    /// After `takeSums`: what the step that `setsEnergiesAside` has left.
    [[nodiscard]] const EnergySums& sumsSetAside() const { return *sumsSetAside_.data(); }
    [[nodiscard]] const PressureState& pressureSetAside() const {
        return pressure_->onHost(HostCopy::SetAside);
    }

    /// Waits for the steps so far.
    GlobalSums takeSums() { return atoms_.takeSums(); }
    /// The same on a self-contained rank whose next step searches. A GPU sorts and searches for that step
    /// while the host takes the sums.
    GlobalSums takeSumsBeforeSearch(std::int64_t nextStep);
    /// Over all searches so far and all ranks.
    [[nodiscard]] std::int64_t listEntries() const { return listEntries_; }
    /// Of all ranks, at the last search.
    [[nodiscard]] const std::vector<DomainSummary>& summaries() const { return summaries_; }
    /// For a slot of the latest step.
    [[nodiscard]] int atomInSlot(int slot) const;
    [[nodiscard]] const Coupling& coupling() const { return coupling_; }
    /// The state that the latest step sampled. Only rank 0 gets it. Collective over the PP ranks.
    [[nodiscard]] Snapshot gatherSnapshot(std::int64_t step) const;
    /// Of the positions, velocities and forces that the latest step sampled on this rank.
    [[nodiscard]] std::uint64_t hashOwnShare() const;

private:
    void constrainInput();
    void sortSelfContained();
    void startSearches(std::int64_t step);
    void repartition(const StepWork& work);
    DomainSummary buildDomain(const StepWork& work, bool widen);
    void balance(DomainSummary& summary);

    void shareHomePositions();
    void startMesh(const StepWork& work);
    void finishMesh();
    void startHalo(Phase phase);
    void finishHalo();
    void compute(Region region, Side side, const StepWork& work);
    void joinBoundary();
    void collectForces(Region region);
    void startCoupling(const StepWork& work);
    VelocityScaling finishCoupling(const StepWork& work);
    void exchangeConstraintHalo();
    void couple(const StepWork& work);
    void queueBarostat(const StepWork& work);
    void setEnergiesAside(const StepWork& work);
    void adjustAtomsToBox();
    void adjustMeshToBox();

    /// Orders the interior stream of its side after what `stream` holds now.
    void join(const Stream& stream);
    /// Times copies between host and device, if the placement has any.
    std::optional<PhaseTimers::Scope> timeCopies(Phase phase, Region region);
    [[nodiscard]] const Stream& updateStream() const {
        return atoms_.stream(placement_.update, Region::Interior);
    }
    [[nodiscard]] const Stream& haloStream() const {
        return atoms_.stream(placement_.update, Region::Boundary);
    }
    [[nodiscard]] const Stream& couplingStream() const {
        return couplingStream_ ? *couplingStream_ : updateStream();
    }

    /// Whether the CPU computes while the halo's forces are in flight, which is then no time of theirs.
    [[nodiscard]] bool hasHostInterior() const {
        return placement_.pairs == Side::Host ||
               (placement_.mesh == Side::Host && plan_.ranks.holdsMesh(peers_.world.rank()));
    }
    [[nodiscard]] bool hasBoundaryWork() const {
        return domains_ || placement_.bonded || !collective_.empty();
    }

    const System& system_;
    const RunPlan& plan_;
    const Peers& peers_;
    PhaseTimers& timers_;
    Placement placement_;
    AtomData atoms_;
    /// Urgent: the mesh's many short kernels would otherwise queue behind the pair kernel, which fills the
    /// GPU.
    Stream meshStream_;
    std::optional<Stream> couplingStream_;  ///< Of a self-contained rank.
    Event forcesReady_, updated_, sorted_;

    CellGrid grid_;
    SpatialSort sort_;
    bool isSortedAhead_ = false, isSearchingAhead_ = false;
    std::unique_ptr<Domains> domains_;  ///< Null with one domain.
    Balancer balancer_;
    std::optional<Phase> haloInFlight_;
    std::vector<std::unique_ptr<ForceTask>> tasks_;
    CollectiveForces collective_;
    std::unique_ptr<MeshRole> mesh_;
    Leapfrog leapfrog_;
    std::unique_ptr<ConstraintHalo>
        constraintHalo_;  ///< Null with one domain, or without coupled constraints.
    CouplingSums couplingSums_;
    Coupling coupling_;
    std::optional<PressureControl> pressure_;  ///< If there is a barostat.
    Buffer<EnergySums> sumsSetAside_;          ///< On the host.

    std::int64_t listEntries_ = 0;
    std::vector<DomainSummary> summaries_;

    Buffer<AtomSample> samples_;
};

}  // namespace lockstep
