#include "app/step/peers.hpp"

#include "comm/transport/decorator.hpp"
#include "decomposition/mesh/split_solver.hpp"

namespace lockstep {
namespace {

std::unique_ptr<Transport> withHooks(std::unique_ptr<Transport> transport, ChannelInfo::Link link,
                                     const std::vector<ChannelHook*>& hooks) {
    if (hooks.empty()) {
        return transport;
    }
    const auto wrap = [link, hooks](std::unique_ptr<Channel> channel, int peer, int tag,
                                    const Stream& stream) {
        const bool withinMesh = link == ChannelInfo::Link::Pme && tag >= MeshTeam::kFirstTag;
        for (ChannelHook* hook : hooks) {
            channel = hook->wrap(std::move(channel),
                                 {withinMesh ? ChannelInfo::Link::Mesh : link, peer, tag, &stream});
        }
        return channel;
    };
    return std::make_unique<DecoratedTransport>(std::move(transport), wrap);
}

}  // namespace

LinkTransports LinkTransports::allOver(TransportKind kind, const RunPlan& plan) {
    const auto specIf = [&](bool needed) {
        return needed ? std::optional(TransportSpec{kind}) : std::nullopt;
    };
    return {specIf(plan.hasHalo()), specIf(plan.hasMeshLink())};
}

bool LinkTransports::joinStreams(bool ranksAreThreads) const {
    const auto joins = [&](TransportKind kind) {
        return ranksAreThreads ? traitsOf(kind).fitsGraphs : traitsOf(kind).fitsProcessGraphs;
    };
    const auto linkJoins = [&](const std::optional<TransportSpec>& link) {
        return !link || (joins(link->kind) && joins(link->fallback.value_or(link->kind)));
    };
    return linkJoins(halo) && linkJoins(mesh);
}

Peers::Peers(const Communicator& all, const RunPlan& plan, const LinkTransports& transports)
    : Peers(all, plan, transports, all.ranksAreThreads(),
            [&](const TransportSpec& spec) { return makeTransport(spec, all); }) {}

Peers::Peers(const Communicator& all, const RunPlan& plan, const LinkTransports& transports,
             bool ranksAreThreads, const MakeTransport& make)
    : world(all),
      sameRole(all.split(plan.ranks.isPmeRank(all.rank()) ? 1 : 0)),
      halo(transports.halo ? withHooks(make(*transports.halo), ChannelInfo::Link::Halo, transports.hooks)
                           : nullptr),
      mesh(transports.mesh ? withHooks(make(*transports.mesh), ChannelInfo::Link::Pme, transports.hooks)
                           : nullptr),
      hooks(transports.hooks),
      sumsOnStreams(!plan.placement.spansBothSides() && transports.joinStreams(ranksAreThreads)) {}

}  // namespace lockstep
