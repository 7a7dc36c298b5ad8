#pragma once

#include <memory>
#include <optional>

#include "comm/transport.hpp"

namespace lockstep {

/// The transport of each link that a layout has.
struct LinkTransports {
    std::optional<TransportSpec> halo, mesh;
};

/// How a rank reaches the others. Making and destroying it are collective.
struct Peers {
    const Communicator& world;
    std::unique_ptr<Communicator> sameRole;  ///< The particle ranks, or the mesh ranks.
    std::unique_ptr<Transport> halo, mesh;   ///< Null where there is no such link.

    Peers(const Communicator& all, bool isMeshRank, const LinkTransports& transports)
        : world(all),
          sameRole(all.split(isMeshRank ? 1 : 0)),
          halo(transports.halo ? makeTransport(*transports.halo, all) : nullptr),
          mesh(transports.mesh ? makeTransport(*transports.mesh, all) : nullptr) {}
};

}  // namespace lockstep
