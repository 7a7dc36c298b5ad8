#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "app/step/energies.hpp"
#include "app/step/force_tasks.hpp"
#include "app/step/run_plan.hpp"
#include "decomposition/mesh_link.hpp"
#include "kernels/atoms/spatial_sort.hpp"
#include "kernels/update/coupling.hpp"
#include "kernels/update/leapfrog.hpp"

namespace lockstep {

/// A rank that owns atoms: a PP rank in GROMACS's terms.
class ParticleRank {
public:
    /// `transport` reaches the mesh rank, and is null if the plan has none.
    ParticleRank(const System& system, const RunPlan& plan, Transport* transport, PhaseTimers& timers);

    /// Queues one step. With everything on one GPU, only searches and snapshots wait for it.
    void step(const StepWork& work);

    /// Waits for the steps so far.
    Tally takeTally() { return atoms_.takeTally(); }
    /// Throws `ExitCode::RunFailed`, with the atom and step, if `fault` occurred at or before `step`.
    void failOn(const FaultRecord& fault, std::int64_t step) const;
    /// Of the latest step, from all ranks' `sums`.
    [[nodiscard]] Energies energies(std::int64_t step, const EnergySums& sums) const;
    /// From the latest step that took one.
    [[nodiscard]] const Snapshot& snapshot() const { return snapshot_; }

private:
    void sharePositions(const StepWork& work);
    void computeForcesOn(Side side, const StepWork& work);
    /// Orders the main stream of its side after what `stream` holds now.
    void join(const Stream& stream);
    void collectForces();
    /// Times copies between host and device, if the placement has any.
    std::optional<PhaseTimers::Scope> timeCopies(Phase phase);
    void integrate(const StepWork& work);

    [[nodiscard]] const Stream& updateStream() const { return atoms_.stream(placement_.update); }

    Placement placement_;
    PhaseTimers& timers_;
    AtomData atoms_;
    // Pairs and the update use their side's main stream. The others are urgent: their many short kernels
    // would otherwise queue behind the pair kernel, which fills the GPU.
    Stream meshStream_, bondedStream_;
    Event forcesReady_;

    CellGrid grid_;
    SpatialSort sort_;
    std::vector<std::unique_ptr<ForceTask>> tasks_;
    std::optional<ParticleEnd> link_;
    Leapfrog leapfrog_;
    Coupling coupling_;
    EnergyBook energyBook_;
    Snapshot snapshot_;
};

}  // namespace lockstep
