#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Copies each message to pinned host memory, sends it from there, and copies it back on arrival. It works
/// with any MPI. Between processes a long message travels in pieces, so that its three legs overlap.
std::unique_ptr<Transport> makeStagedTransport(const Communicator& world);

}  // namespace lockstep
