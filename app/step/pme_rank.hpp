#pragma once

#include "app/step/mesh_part.hpp"
#include "app/step/peers.hpp"
#include "app/step/run_plan.hpp"
#include "decomposition/barostat_link.hpp"
#include "decomposition/mesh_link.hpp"
#include "kernels/device/step_clock.hpp"
#include "kernels/model/snapshot.hpp"

namespace lockstep {

/// A PME rank: it computes the long-range electrostatics on the mesh, and nothing else.
class PmeRank {
public:
    PmeRank(const System& system, const RunPlan& plan, const Peers& peers, PhaseTimers& timers);

    /// Nothing to do: only PP ranks have a starting state.
    static void start() {}
    void step(const StepWork& work);
    [[nodiscard]] StepClock& clock() { return clock_; }
    void setBox(const Box& box);
    /// Returns and resets the sums of the steps so far.
    GlobalSums takeSums();
    [[nodiscard]] static Snapshot gatherSnapshot(std::int64_t /*step*/) { return {}; }
    /// Of the forces that the latest step sent back. Waits for the stream.
    [[nodiscard]] std::uint64_t hashOwnShare() const;
    /// The mesh's own faults concern no one atom.
    [[nodiscard]] static int atomInSlot(int /*slot*/) { return 0; }

private:
    void repartition();
    void sendForces();
    void joinBarostat(const StepWork& work);

    const System& system_;
    const Peers& peers_;
    PhaseTimers& timers_;
    std::int64_t bondedTerms_;
    int firstClient_, endOfClients_;
    Stream stream_;
    StepClock clock_;
    Buffer<GlobalSums> sums_;
    Buffer<Geometry> geometry_;
    MeshInputs inputs_;
    MeshPart mesh_;
    PmeClients clients_;
    std::optional<BarostatLink> barostat_;  ///< If steps queue a barostat.
};

}  // namespace lockstep
