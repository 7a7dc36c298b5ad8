// A rank's part in the mesh: a server holds it, or a share of it, for PP ranks that are its clients,
// and for itself if it is one.
#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "app/step/domain_summary.hpp"
#include "app/step/mesh_inputs.hpp"
#include "app/step/peers.hpp"
#include "app/step/phase_timers.hpp"
#include "app/step/run_plan.hpp"
#include "decomposition/mesh/split_solver.hpp"
#include "decomposition/mesh_link.hpp"
#include "kernels/pme/whole_solver.hpp"

namespace lockstep {

/// Each step calls `start`, `passOn`, `computeOnHost` and `finish`, with other work in between. All are
/// ordered against one stream. This base is the role where there is no mesh.
class MeshRole {
public:
    virtual ~MeshRole() = default;

    /// The rank's own atoms and box, and every rank's summary. Collective. The transport must be committed
    /// next.
    virtual void repartition(const AtomView& /*own*/, const std::vector<DomainSummary>& /*summaries*/) {}

    /// Queues what a change of the geometry calls for. The stream must have waited for that change.
    virtual void followBox() const {}

    /// Queues what needs no other rank. The stream must have waited for the positions.
    virtual void start(const StepWork& /*work*/, const StepContext& /*context*/) {}
    /// Waits until the positions have changed hands, and queues what the GPU does with them.
    virtual void passOn() {}
    /// Computes a mesh that is on the CPU. It comes late, so that the GPU and the halo need not wait for it.
    virtual void computeOnHost() {}
    /// After this, work on the stream sees the rank's own forces.
    virtual void finish() {}
};

class MeshClient final : public MeshRole {
public:
    MeshClient(const System& system, const RunPlan& plan, const Peers& peers, const Stream& stream,
               PhaseTimers& timers)
        : stream_(stream),
          timers_(timers),
          inputs_(system, plan, peers.world, stream),
          link_(*peers.mesh, plan.ranks.meshRankOf(peers.world.rank()), stream) {}

    void repartition(const AtomView& own, const std::vector<DomainSummary>& summaries) override;
    void start(const StepWork& work, const StepContext& context) override;
    void passOn() override;
    void finish() override { link_.finishReceiving(); }

private:
    const Stream& stream_;
    PhaseTimers& timers_;
    MeshInputs inputs_;
    PmeLinkEnd link_;
};

class MeshServer final : public MeshRole {
public:
    MeshServer(const System& system, const RunPlan& plan, const Peers& peers, const Stream& stream,
               const Geometry* geometry, PhaseTimers& timers);

    void repartition(const AtomView& own, const std::vector<DomainSummary>& summaries) override;
    void followBox() const override;
    void start(const StepWork& work, const StepContext& context) override;
    void passOn() override;
    void computeOnHost() override;
    void finish() override;

    /// Adds faults that the steps so far have not looked for.
    void findFaults(GlobalSums* globalSums) const;
    /// Of the forces that the latest step sent back. Waits for the stream.
    [[nodiscard]] std::uint64_t hashClientForces() const;

private:
    struct Client {
        PmeLinkEnd link;
        std::unique_ptr<MeshSource> source;
        Buffer<Position> positions;
        Buffer<FixedForce> forces;
    };

    void compute();
    void solve();
    void spread(MeshSource& source);
    void gather(MeshSource& source);

    const Stream& stream_;
    PhaseTimers& timers_;
    const Interactions& interactions_;
    RankLayout ranks_;
    MeshInputs inputs_;
    int rank_;
    double longestDrift_ = 0;
    Mesh mesh_;
    // One of the two is set.
    std::optional<WholeSolver> whole_;
    std::optional<SplitSolver> split_;
    std::unique_ptr<MeshSource> own_;  ///< Null on a PME rank.
    std::vector<Client> clients_;
    // Of the step under way.
    StepContext context_;
    bool regroups_ = false;
};

/// The role of a PP rank. `geometry` is on the side of `stream`.
std::unique_ptr<MeshRole> makeMeshRole(const System& system, const RunPlan& plan, const Peers& peers,
                                       const Stream& stream, const Geometry* geometry, PhaseTimers& timers);

}  // namespace lockstep
