#pragma once

#include <string>
#include <vector>

#include "app/compare/hooks/message_checker.hpp"
#include "app/step/peers.hpp"

namespace lockstep::compare {

/// The bytes that all ranks sent over one link by one path. A path is the transport that really moved them.
struct PathBytes {
    ChannelInfo::Link link = ChannelInfo::Link::Halo;
    TransportKind path = TransportKind::Staged;
    std::int64_t bytes = 0;
};

/// The paths that the messages of a checked run took. They can differ from the transport that was asked for,
/// as with "peer+direct". Paths that carried nothing are left out. Collective.
std::vector<PathBytes> bytesByPath(const MessageChecker& checker, const LinkTransports& transports,
                                   const Communicator& world);

}  // namespace lockstep::compare
