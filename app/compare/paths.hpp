#pragma once

#include <string>
#include <vector>

#include "app/compare/hooks/audit.hpp"
#include "app/step/peers.hpp"

namespace lockstep::compare {

/// What all ranks sent over one link by one way.
struct PathBytes {
    ChannelInfo::Link link = ChannelInfo::Link::Halo;
    TransportKind path = TransportKind::Staged;
    std::int64_t bytes = 0;
};

/// The ways that the channels of an audited run really took, which a transport's name does not always tell.
/// Those that carried nothing are left out. Collective.
std::vector<PathBytes> bytesByPath(const Audit& audit, const LinkTransports& transports,
                                   const Communicator& world);

}  // namespace lockstep::compare
