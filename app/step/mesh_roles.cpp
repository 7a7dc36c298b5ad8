#include "app/step/mesh_roles.hpp"

#include <tuple>

#include "kernels/core/hash.hpp"

namespace lockstep {
namespace {

MeshAtoms homeAtoms(const AtomView& view) {
    const auto slots = static_cast<std::size_t>(view.layout.homeSlots());
    return {{view.positions, slots}, {view.meshForces, slots}};
}

}  // namespace

std::unique_ptr<MeshRole> makeMeshRole(const System& system, const RunPlan& plan, const Peers& peers,
                                       const Stream& stream, const Geometry* geometry, PhaseTimers& timers) {
    if (!plan.placement.mesh) {
        return std::make_unique<MeshRole>();
    }
    if (plan.ranks.holdsMesh(peers.world.rank())) {
        return std::make_unique<MeshServer>(system, plan, peers, stream, geometry, timers);
    }
    return std::make_unique<MeshClient>(system, plan, peers, stream, timers);
}

void MeshClient::repartition(const AtomView& own, const std::vector<DomainSummary>& /*summaries*/) {
    std::ignore = inputs_.collect(own);
    link_.attach(homeAtoms(own));
}

void MeshClient::start(const StepWork& /*work*/, const StepContext& /*context*/) {
    timers_.begin(Phase::SendPositions, stream_);
    timers_.addMessage(Phase::SendPositions, link_.peer(), link_.atoms().positions.size_bytes());
    link_.startReceivingForces();
    link_.startSendingPositions();
}

void MeshClient::passOn() {
    link_.finishSending();
    timers_.end(Phase::SendPositions);
}

MeshServer::MeshServer(const System& system, const RunPlan& plan, const Peers& peers, const Stream& stream,
                       const Geometry* geometry, PhaseTimers& timers)
    : stream_(stream),
      timers_(timers),
      interactions_(system.interactions),
      ranks_(plan.ranks),
      inputs_(system, plan, peers.world, stream),
      rank_(peers.world.rank()),
      mesh_(stream, system, geometry, plan.forceScale) {
    if (const int first = ranks_.ppRanks(); ranks_.pmeRanks > 1) {
        split_.emplace(MeshTeam{*peers.mesh, first, ranks_.pmeRanks, rank_ - first}, stream, system, mesh_);
        longestDrift_ = longestDrift(system, plan.schedule.lists.searchInterval);
    } else {
        whole_.emplace(stream, system, mesh_);
    }
    for (int rank = 0; rank < ranks_.ppRanks(); ++rank) {
        if (rank == rank_) {
            own_ = mesh_.makeSource();
        } else if (ranks_.meshRankOf(rank) == rank_) {
            clients_.push_back({PmeLinkEnd(*peers.mesh, rank, stream), mesh_.makeSource()});
        }
    }
}

void MeshServer::repartition(const AtomView& own, const std::vector<DomainSummary>& summaries) {
    const auto [listed, planes] = inputs_.collect(own);
    if (split_) {
        split_->setFootprints(footprintsOf(ranks_, planes, interactions_, own.box, longestDrift_));
    }
    if (own_) {
        own_->setAtoms(homeAtoms(own));
        own_->setListedCharges(listed[rank_]);
    }
    for (Client& client : clients_) {
        const int slots = summaries[client.link.peer()].slots;
        client.positions.reserve(stream_, slots);
        client.forces.reserve(stream_, slots);
        client.link.attach({client.positions.span().first(slots), client.forces.span().first(slots)});
        client.source->setAtoms(client.link.atoms());
        client.source->setListedCharges(listed[client.link.peer()]);
    }
}

void MeshServer::followBox() const {
    whole_ ? whole_->followBox() : split_->followBox();
}

void MeshServer::start(const StepWork& work, const StepContext& context) {
    context_ = context;
    regroups_ = work.searches;
    for (Client& client : clients_) {
        client.link.startReceivingPositions();
    }
    if (stream_.onDevice() && clients_.empty()) {
        compute();
    }
}

void MeshServer::passOn() {
    if (stream_.onDevice() && !clients_.empty()) {
        compute();
    }
}

void MeshServer::computeOnHost() {
    if (!stream_.onDevice()) {
        compute();
    }
}

/// Each rank's atoms are spread as soon as they are here, and its forces leave as soon as they are gathered.
void MeshServer::compute() {
    if (own_) {
        spread(*own_);
    }
    for (Client& client : clients_) {
        timers_.begin(Phase::WaitForPositions, stream_);
        client.link.finishReceiving();
        timers_.end(Phase::WaitForPositions);
        spread(*client.source);
    }
    solve();
    for (Client& client : clients_) {
        gather(*client.source);
        const auto timer = timers_.time(Phase::SendForces, stream_);
        timers_.addMessage(Phase::SendForces, client.link.peer(), client.link.atoms().forces.size_bytes());
        client.link.startSendingForces();
    }
    if (own_) {
        gather(*own_);
    }
}

void MeshServer::solve() {
    const auto timed = [&](Phase phase, const std::vector<Message>& messages, const auto& work) {
        const auto timer = timers_.time(phase, stream_);
        for (const Message& message : messages) {
            timers_.addMessage(phase, message.peer, message.bytes);
        }
        work();
    };
    if (whole_) {
        timed(Phase::MeshSolve, {}, [&] { whole_->solve(context_); });
        return;
    }
    timed(Phase::MeshHalo, split_->haloMessages(Direction::Forward), [&] { split_->collectCharges(); });
    timed(Phase::MeshSolve, split_->transposeMessages(), [&] { split_->solve(context_); });
    timed(Phase::MeshHalo, split_->haloMessages(Direction::Backward), [&] { split_->returnPotential(); });
}

void MeshServer::findFaults(GlobalSums* globalSums) const {
    if (split_) {
        split_->findStrayCharge(globalSums);
    }
}

std::uint64_t MeshServer::hashClientForces() const {
    Hash hash;
    for (const Client& client : clients_) {
        const std::vector<FixedForce> forces =
            client.forces.fetch(stream_, client.link.atoms().forces.size());
        hash.addBytes(std::as_bytes(std::span(forces)));
    }
    return hash.value();
}

void MeshServer::spread(MeshSource& source) {
    if (regroups_) {
        const auto timer = timers_.time(Phase::MeshRegroup, stream_);
        source.regroup();
    }
    const auto timer = timers_.time(Phase::MeshSpread, stream_);
    source.spread();
}

void MeshServer::gather(MeshSource& source) {
    const auto timer = timers_.time(Phase::MeshGather, stream_);
    source.gather();
}

void MeshServer::finish() {
    for (Client& client : clients_) {
        const auto timer = timers_.time(Phase::SendForces, stream_);
        client.link.finishSending();
    }
}

}  // namespace lockstep
