// A PP rank's role in the mesh: it is the client of a PME rank, or it holds the mesh or a part of it.
#pragma once

#include <memory>

#include "app/step/peers.hpp"
#include "app/step/phase_timers.hpp"
#include "app/step/run_plan.hpp"
#include "kernels/atoms/atom_view.hpp"

namespace lockstep {

/// Each step calls `start`, `passOn`, `complete` and `finish`, with other work in between. All are ordered
/// against one stream. This base is the role where there is no mesh.
class MeshRole {
public:
    virtual ~MeshRole() = default;

    // Each role takes the rank's own atoms in one of these. Both are collective, and the transport must be
    // committed before the next step.
    /// During the pair search, after each attempt at a partition. The stream must have waited for the sort.
    virtual void regroup(const AtomView& /*own*/) {}
    /// Once the partition is final.
    virtual void attach(const AtomView& /*own*/) {}

    /// Queues what a change of the geometry calls for. The stream must have waited for that change.
    virtual void followBox() const {}

    /// Queues what needs no other rank. The stream must have waited for the positions.
    virtual void start(const StepContext& /*context*/) {}
    /// Waits until the first messages have changed hands, and queues what the GPU does with them.
    virtual void passOn() {}
    /// Does the rest of this rank's work on the mesh; all of it, on the CPU. It comes late, so that the GPU
    /// and the halo need not wait for it.
    virtual void complete() {}
    /// After this, work on the stream sees the rank's own forces.
    virtual void finish() {}
};

/// `geometry` is on the side of `stream`.
std::unique_ptr<MeshRole> makeMeshRole(const System& system, const RunPlan& plan, const Peers& peers,
                                       const Stream& stream, const Geometry* geometry, PhaseTimers& timers);

}  // namespace lockstep
