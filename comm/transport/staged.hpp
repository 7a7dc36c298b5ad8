#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Copies each message to pinned host memory, sends it from there, and copies it back on arrival. It works
/// with any MPI.
std::unique_ptr<Transport> makeStagedTransport(const Communicator& world);

}  // namespace lockstep
