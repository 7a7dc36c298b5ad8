#pragma once

#include "app/step/force_tasks.hpp"
#include "app/step/run_plan.hpp"
#include "decomposition/mesh_link.hpp"

namespace lockstep {

/// A rank that computes the mesh and nothing else: a PME rank in GROMACS's terms.
class MeshRank {
public:
    MeshRank(const System& system, const RunPlan& plan, int rank, Transport& transport, PhaseTimers& timers);

    void step(const StepWork& work);
    /// Returns and resets what the steps so far have tallied.
    Tally takeTally();

private:
    PhaseTimers& timers_;
    Stream stream_;
    Buffer<Position> positions_;
    Buffer<FixedForce> forces_;
    Buffer<Tally> tally_;
    MeshTask mesh_;
    MeshEnd link_;
};

}  // namespace lockstep
