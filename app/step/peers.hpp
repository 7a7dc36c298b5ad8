#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "app/step/channel_hook.hpp"
#include "comm/transport/table.hpp"

namespace lockstep {

/// The transport of each link that a layout has.
struct LinkTransports {
    std::optional<TransportSpec> halo, mesh;
    std::vector<ChannelHook*> hooks;  ///< On every channel, the first nearest to the transport.
};

/// How a rank reaches the others. Making and destroying it are collective.
struct Peers {
    const Communicator& world;
    std::unique_ptr<Communicator> sameRole;  ///< The PP ranks, or the PME ranks.
    std::unique_ptr<Transport> halo, mesh;   ///< Null where there is no such link.
    std::vector<ChannelHook*> hooks;

    Peers(const Communicator& all, bool isPmeRank, const LinkTransports& transports);
    /// With transports that the caller has made.
    Peers(const Communicator& all, bool isPmeRank, std::unique_ptr<Transport> forHalo,
          std::unique_ptr<Transport> forMesh);
};

}  // namespace lockstep
