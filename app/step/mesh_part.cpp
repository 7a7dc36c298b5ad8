#include "app/step/mesh_part.hpp"

namespace lockstep {

void startCounted(MessageGroup& messages, Phase phase, PhaseTimers& timers, Cadence cadence) {
    for (const MessageGroup::Member& member : messages.members()) {
        if (!member.out.empty()) {
            timers.addMessage(phase, member.peer, member.out.size());
        }
    }
    messages.start(cadence);
}

MeshPart::MeshPart(const System& system, const RunPlan& plan, const Peers& peers, const Stream& stream,
                   const Geometry* geometry, PhaseTimers& timers)
    : stream_(stream),
      timers_(timers),
      interactions_(system.interactions),
      ranks_(plan.ranks),
      member_(peers.world.rank() - ranks_.firstMeshRank()),
      marginFactor_(plan.marginFactor),
      margin_(firstMargin(system, plan.schedule.lists.searchInterval)),
      mesh_(stream, system, geometry, plan.forceScale),
      source_(mesh_.makeSource()) {
    if (ranks_.meshRanks() > 1) {
        split_.emplace(MeshTeam{*peers.mesh, ranks_.firstMeshRank(), ranks_.meshRanks(), member_}, stream,
                       system, mesh_);
    } else {
        mesh_.holdWhole();
        whole_.emplace(stream, system, geometry, MeshSlabs{interactions_.meshSize}, 0);
    }
}

void MeshPart::repartition(MeshAtoms atoms, const std::vector<ListedCharge>& listed,
                           const MeshInputs::OfAll& inputs) {
    if (split_) {
        if (std::exchange(hasSpread_, false)) {
            margin_ = nextMargin(margin_, inputs.furthestExcursion);
        }
        const std::vector<Footprint> footprints =
            footprintsOf(ranks_, inputs.cores, interactions_, margin_ * marginFactor_);
        mesh_.hold(footprints[member_]);
        split_->setFootprints(footprints);
    }
    source_->setAtoms(atoms);
    source_->setListedCharges(listed);
}

void MeshPart::regroup() {
    const auto timer = timers_.time(Phase::MeshRegroup, stream_);
    source_->regroup();
}

void MeshPart::followBox() const {
    whole_ ? whole_->followBox() : split_->followBox();
}

void MeshPart::start(const StepContext& context) {
    context_ = context;
    hasSpread_ = true;
    timers_.begin(Phase::MeshSpread, stream_);
    source_->spread();
    timers_.end(Phase::MeshSpread);
    if (split_) {
        timers_.begin(Phase::MeshHalo, stream_);
        startCounted(split_->chargesToSlabs(), Phase::MeshHalo, timers_);
        return;
    }
    timers_.begin(Phase::MeshSolve, stream_);
    whole_->transformPlanes(mesh_.grids(), context);
    whole_->solveColumns(context);
    whole_->restorePlanes(mesh_.grids());
    timers_.end(Phase::MeshSolve);
    gather();
}

void MeshPart::passOn() {
    if (!split_) {
        return;
    }
    split_->chargesToSlabs().finish();
    split_->sumCharges(context_);
    timers_.end(Phase::MeshHalo);

    timers_.begin(Phase::MeshSolve, stream_);
    split_->transformPlanes(context_);
    startCounted(split_->modesToColumns(), Phase::MeshSolve, timers_);
}

void MeshPart::finish() {
    if (!split_) {
        return;
    }
    split_->modesToColumns().finish();
    split_->solveColumns(context_);
    startCounted(split_->modesToPlanes(), Phase::MeshSolve, timers_);
    split_->modesToPlanes().finish();
    split_->restorePlanes();
    timers_.end(Phase::MeshSolve);

    timers_.begin(Phase::MeshHalo, stream_);
    split_->sharePotential();
    startCounted(split_->potentialToFootprints(), Phase::MeshHalo, timers_);
    split_->potentialToFootprints().finish();
    timers_.end(Phase::MeshHalo);
    gather();
}

void MeshPart::gather() {
    const auto timer = timers_.time(Phase::MeshGather, stream_);
    source_->gather();
}

}  // namespace lockstep
