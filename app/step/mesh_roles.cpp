#include "app/step/mesh_roles.hpp"

#include <tuple>

#include "app/step/mesh_part.hpp"
#include "decomposition/mesh_link.hpp"

namespace lockstep {
namespace {

MeshAtoms homeAtoms(const AtomView& view) {
    const auto slots = static_cast<std::size_t>(view.layout.homeSlots());
    return {{view.positions, slots}, {view.meshForces, slots}};
}

class MeshClient final : public MeshRole {
public:
    MeshClient(const System& system, const RunPlan& plan, const Peers& peers, const Stream& stream,
               PhaseTimers& timers)
        : stream_(stream),
          timers_(timers),
          inputs_(system, plan, peers.world, stream),
          link_(*peers.mesh, plan.ranks.meshRankOf(peers.world.rank()), stream) {}

    void attach(const AtomView& own) override {
        std::ignore = inputs_.collect(own, 0);
        link_.attach(homeAtoms(own));
    }

    void start(const StepContext& /*context*/) override {
        timers_.begin(Phase::SendPositions, stream_);
        timers_.addMessage(Phase::SendPositions, link_.peer(), link_.atoms().positions.size_bytes());
        link_.start();
    }

    void passOn() override {
        link_.finishSendingPositions();
        timers_.end(Phase::SendPositions);
    }

    void finish() override { link_.finishReceivingForces(); }

private:
    const Stream& stream_;
    PhaseTimers& timers_;
    MeshInputs inputs_;
    PmeLink link_;
};

/// Spreads and gathers the rank's own atoms.
class MeshHolder final : public MeshRole {
public:
    MeshHolder(const System& system, const RunPlan& plan, const Peers& peers, const Stream& stream,
               const Geometry* geometry, PhaseTimers& timers)
        : onDevice_(stream.onDevice()),
          rank_(peers.world.rank()),
          inputs_(system, plan, peers.world, stream),
          part_(system, plan, peers, stream, geometry, timers) {}

    void regroup(const AtomView& own) override {
        const MeshInputs::OfAll inputs = inputs_.collect(own, part_.furthestExcursion());
        part_.repartition(homeAtoms(own), inputs.listed[rank_], inputs);
        part_.regroup();
    }

    void followBox() const override { part_.followBox(); }

    void start(const StepContext& context) override {
        context_ = context;
        if (onDevice_) {
            part_.start(context);
        }
    }

    void passOn() override {
        if (onDevice_) {
            part_.passOn();
        }
    }

    void complete() override {
        if (!onDevice_) {
            part_.start(context_);
            part_.passOn();
        }
        part_.finish();
    }

private:
    bool onDevice_;
    int rank_;
    MeshInputs inputs_;
    MeshPart part_;
    StepContext context_;  ///< Of the step under way.
};

}  // namespace

std::unique_ptr<MeshRole> makeMeshRole(const System& system, const RunPlan& plan, const Peers& peers,
                                       const Stream& stream, const Geometry* geometry, PhaseTimers& timers) {
    if (!plan.placement.mesh) {
        return std::make_unique<MeshRole>();
    }
    if (plan.ranks.holdsMesh(peers.world.rank())) {
        return std::make_unique<MeshHolder>(system, plan, peers, stream, geometry, timers);
    }
    return std::make_unique<MeshClient>(system, plan, peers, stream, timers);
}

}  // namespace lockstep
