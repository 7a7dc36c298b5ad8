#include "app/step/pme_rank.hpp"

#include <algorithm>

#include "app/step/domain_summary.hpp"
#include "decomposition/domains.hpp"

namespace lockstep {

void PmeRank::step(const StepWork& work) {
    if (work.searches) {
        repartition();
    }
    timers_.begin(Phase::WaitForPositions, stream_);
    clients_.positions().start(Cadence::Dialogue);
    clients_.positions().finish();
    timers_.end(Phase::WaitForPositions);

    if (work.searches) {
        mesh_.regroup();
    }
    mesh_.start(clock_.contextAt(work.step, stream_.side(), sums_.data(), work.needsSums(),
                                 system_.lambdasAt(work.step)));
    mesh_.passOn();
    mesh_.finish();

    sendForces();
    if (work.queuesBarostat) {
        joinBarostat(work);
    }
}

void PmeRank::joinBarostat(const StepWork& work) {
    if (work.couplesPressure) {
        barostat_->sendSums(sums_.data());
        stream_.clear(&sums_.data()->sums, 1);
    }
    if (work.movesBox) {
        timers_.resume(Phase::WaitForPositions, stream_);
        barostat_->receiveBox(geometry_.data());
        timers_.end(Phase::WaitForPositions);
        mesh_.followBox();
    }
}

void PmeRank::sendForces() {
    const auto timer = timers_.time(Phase::SendForces, stream_);
    startCounted(clients_.forces(), Phase::SendForces, timers_, Cadence::Dialogue);
    clients_.forces().finish();
}

void PmeRank::repartition() {
    const auto joinCommits = [&](bool /*widen*/) {
        if (peers_.halo) {
            Domains::joinCommits(*peers_.halo);
        }
        return DomainSummary{};
    };
    const std::vector<DomainSummary> summaries = divideCompletely(peers_.world, bondedTerms_, joinCommits);
    const MeshInputs::OfAll inputs = inputs_.collect({}, mesh_.furthestExcursion());
    std::vector<int> slots;
    for (int client = firstClient_; client < endOfClients_; ++client) {
        slots.push_back(summaries[client].slots);
    }
    clients_.attach(slots);
    std::vector<ListedCharge> listed;
    for (int client = firstClient_; client < endOfClients_; ++client) {
        for (ListedCharge charge : inputs.listed[client]) {
            charge.slot += clients_.firstSlotOf(client - firstClient_);
            listed.push_back(charge);
        }
    }
    std::ranges::stable_sort(listed, {}, &ListedCharge::grid);
    mesh_.repartition(clients_.atoms(), listed, inputs);
    peers_.mesh->commit();
}

PmeRank::PmeRank(const System& system, const RunPlan& plan, const Peers& peers, PhaseTimers& timers)
    : system_(system),
      peers_(peers),
      timers_(timers),
      bondedTerms_(system.topology.bondedTermCount()),
      firstClient_(plan.ranks.firstClientOf(peers.sameRole->rank())),
      endOfClients_(plan.ranks.firstClientOf(peers.sameRole->rank() + 1)),
      stream_(plan.linkSide(peers.world.rank()), Priority::Urgent),
      clock_(stream_),
      sums_(stream_, 1),
      geometry_(stream_, std::vector{Geometry(system.box)}),
      inputs_(system, plan, peers.world, stream_),
      mesh_(system, plan, peers, stream_, geometry_.data(), timers),
      clients_(*peers.mesh, firstClient_, endOfClients_, stream_) {
    if (peers.sumsOnStreams && plan.schedule.intervals.barostat > 0) {
        barostat_.emplace(*peers.mesh, plan.ranks, peers.world.rank(), stream_);
    }
}

void PmeRank::setBox(const Box& box) {
    const Geometry geometry(box);
    stream_.copy(geometry_.data(), &geometry, 1);
    mesh_.followBox();
    stream_.synchronize();
}

std::uint64_t PmeRank::hashOwnShare() const {
    std::vector<FixedForce> forces(clients_.atoms().forces.size());
    stream_.copy(forces.data(), clients_.atoms().forces.data(), forces.size());
    stream_.synchronize();
    Hash hash;
    hash.addBytes(std::as_bytes(std::span(forces)));
    return hash.value();
}

GlobalSums PmeRank::takeSums() {
    const GlobalSums globalSums = sums_.fetch(stream_).front();
    stream_.clear(sums_.data(), 1);
    return globalSums;
}

}  // namespace lockstep
