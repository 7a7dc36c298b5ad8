#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Uses `inReach` for each channel whose ranks can map each other's memory (see `PeerReach`), and `fallback`
/// for the others. If `fallback` is null, such a channel makes `commit` throw with the reason.
std::unique_ptr<Transport> makeHybridTransport(const Communicator& world, std::unique_ptr<Transport> inReach,
                                               std::unique_ptr<Transport> fallback);

}  // namespace lockstep
