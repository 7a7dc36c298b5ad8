#include "app/step/mesh_rank.hpp"

namespace lockstep {

void MeshRank::step(const StepWork& work) {
    {
        const auto timer = timers_.time(Phase::WaitForPositions, stream_);
        link_.receivePositions();
    }
    mesh_.compute(work, {tally_.data(), static_cast<std::uint32_t>(work.step), work.computesEnergy}, timers_);
    const auto timer = timers_.time(Phase::SendForces, stream_);
    link_.sendForces();
}

MeshRank::MeshRank(const System& system, const RunPlan& plan, int rank, Transport& transport,
                   PhaseTimers& timers)
    : timers_(timers),
      stream_(plan.linkSide(rank), Priority::Urgent),
      positions_(stream_, plan.grouping.slotCount()),
      forces_(stream_, plan.grouping.slotCount()),
      tally_(stream_, 1),
      mesh_(stream_, system, positions_.span(), forces_.data()),
      link_(transport, plan.ranks.linkPeer(rank), stream_, {positions_.span(), forces_.span()}) {}

Tally MeshRank::takeTally() {
    const Tally tally = tally_.fetch(stream_).front();
    stream_.clear(tally_.data(), 1);
    return tally;
}

}  // namespace lockstep
