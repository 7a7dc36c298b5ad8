#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Gives each channel to `inReach` if `PeerReach` allows, and else to `fallback`. Without one, a channel out
/// of reach makes `commit` throw with the reason.
std::unique_ptr<Transport> makeHybridTransport(const Communicator& world, std::unique_ptr<Transport> inReach,
                                               std::unique_ptr<Transport> fallback);

}  // namespace lockstep
