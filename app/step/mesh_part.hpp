#pragma once

#include <optional>

#include "app/step/mesh_inputs.hpp"
#include "app/step/peers.hpp"
#include "app/step/phase_timers.hpp"
#include "decomposition/mesh/split_solver.hpp"

namespace lockstep {

/// The mesh, or one rank's part of it, from the positions of some atoms to their forces.
class MeshPart {
public:
    /// `geometry` is on the side of `stream`.
    MeshPart(const System& system, const RunPlan& plan, const Peers& peers, const Stream& stream,
             const Geometry* geometry, PhaseTimers& timers);

    /// For `MeshInputs::collect`. Waits for the stream if ranks share the mesh.
    [[nodiscard]] int furthestExcursion() const { return split_ ? mesh_.furthestExcursion() : 0; }
    /// Sets the atoms until the next search. The transport must be committed before the next step.
    void repartition(MeshAtoms atoms, const std::vector<ListedCharge>& listed,
                     const MeshInputs::OfAll& inputs);
    /// Queues the sort of those atoms by their place in the mesh. The stream must have their positions.
    void regroup();
    /// Queues what a change of the geometry calls for.
    void followBox() const;

    // A step. The first call waits for no other rank, and queues all the work of a mesh on one rank. The
    // others are collective over the ranks that share it.
    void start(const StepContext& context);
    void passOn();
    void finish();

private:
    void gather();

    const Stream& stream_;
    PhaseTimers& timers_;
    const Interactions& interactions_;
    RankLayout ranks_;
    int member_;
    int marginFactor_;
    int margin_;              ///< Of the latest footprints, before the `marginFactor_`.
    bool hasSpread_ = false;  ///< On those footprints.
    Mesh mesh_;
    std::unique_ptr<MeshSource> source_;
    // One of the two is set.
    std::optional<SlabSolver> whole_;
    std::optional<SplitSolver> split_;
    StepContext context_;  ///< Of the step under way.
};

/// Starts the `messages`, and counts those that leave as part of `phase`.
void startCounted(MessageGroup& messages, Phase phase, PhaseTimers& timers, Cadence cadence = Cadence::Any);

}  // namespace lockstep
