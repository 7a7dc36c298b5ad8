#pragma once

#include <string>

#include "comm/transport.hpp"

namespace lockstep {

struct ProbeResult {
    std::string failure;  ///< Empty if the transport works.
    double seconds = 0;   ///< For one message each way at once.
};

/// Exchanges checked messages of `bytes` with `peer`, from buffers on `side`. What an MPI library claims
/// about CUDA is unreliable, so this finds out by trying. Collective; every rank gets the same result.
ProbeResult probeTransport(TransportKind kind, const Communicator& world, int peer, Side side,
                           std::size_t bytes);

}  // namespace lockstep
