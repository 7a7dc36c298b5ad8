#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Kernels store each message into the receiver's mailbox and raise a flag there, for which the receiver's
/// stream waits. On host buffers the CPU does the same in shared memory. The two ranks of each channel must
/// be able to map each other's memory (see `PeerReach`).
std::unique_ptr<Transport> makePeerTransport(const Communicator& world);

}  // namespace lockstep
