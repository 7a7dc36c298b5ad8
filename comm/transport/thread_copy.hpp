#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

enum class CopyRoute {
    Straight,     ///< From the sender's buffer to the receiver's, device to device. Needs peer access.
    ThroughHost,  ///< Down to pinned memory, and from there up into the receiver's buffer.
};

/// `direct` and `staged` between threads: copies ordered by events. A thread waits until its peer has queued
/// the matching send or receive. It waits for a GPU only if one end of the channel has host buffers.
std::unique_ptr<Transport> makeThreadCopyTransport(const Communicator& threads, CopyRoute route);

}  // namespace lockstep
