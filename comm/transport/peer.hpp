#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Kernels store each message into the receiver's mailbox and raise a flag there, for which the receiver's
/// stream waits. On host buffers the CPU does the same in shared memory. Every link must be in `PeerReach`.
std::unique_ptr<Transport> makePeerTransport(const Communicator& world);

}  // namespace lockstep
