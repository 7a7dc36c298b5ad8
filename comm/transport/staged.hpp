#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Copies each message to pinned host memory, sends it from there, and copies it back on arrival. Any MPI
/// will do.
std::unique_ptr<Transport> makeStagedTransport(const Communicator& world);

}  // namespace lockstep
