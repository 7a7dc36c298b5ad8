#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <vector>

#include "app/step/channel_hook.hpp"
#include "app/step/run_plan.hpp"
#include "comm/transport/table.hpp"

namespace lockstep {

/// The transport of each link that a layout has.
struct LinkTransports {
    std::optional<TransportSpec> halo, mesh;
    std::vector<ChannelHook*> hooks;  ///< On every channel, the first nearest to the transport.

    /// `kind` for each link that `plan` has.
    static LinkTransports allOver(TransportKind kind, const RunPlan& plan);

    /// Whether all messages go straight from one rank's stream to another's, with no host in between.
    [[nodiscard]] bool joinStreams(bool ranksAreThreads) const;
};

/// How a rank reaches the others. Making and destroying it are collective.
struct Peers {
    const Communicator& world;
    std::unique_ptr<Communicator> sameRole;  ///< The PP ranks, or the PME ranks.
    std::unique_ptr<Transport> halo, mesh;   ///< Null where there is no such link.
    std::vector<ChannelHook*> hooks;
    /// Whether the couplings' sums over ranks, and the new box, are messages between streams. Otherwise the
    /// hosts wait for their GPUs and add them up, which is cheaper where every message needs a host anyway.
    bool sumsOnStreams;

    using MakeTransport = std::function<std::unique_ptr<Transport>(const TransportSpec&)>;

    Peers(const Communicator& all, const RunPlan& plan, const LinkTransports& transports);
    /// With stand-ins for the transports between such ranks.
    Peers(const Communicator& all, const RunPlan& plan, const LinkTransports& transports,
          bool ranksAreThreads, const MakeTransport& make);
};

}  // namespace lockstep
