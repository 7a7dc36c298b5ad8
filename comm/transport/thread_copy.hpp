#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

enum class CopyRoute {
    Straight,     ///< From the sender's buffer to the receiver's, device to device.
    ThroughHost,  ///< Down to pinned memory, and from there up into the receiver's buffer.
};

/// `direct` and `staged` between threads: copies ordered by events. A host waits until its peer has queued
/// its half, but never for a GPU, unless one end of the channel is on the host.
std::unique_ptr<Transport> makeThreadCopyTransport(const Communicator& threads, CopyRoute route);

}  // namespace lockstep
