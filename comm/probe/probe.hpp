#pragma once

#include <string>

#include "comm/transport/table.hpp"

namespace lockstep {

struct ProbeResult {
    std::string failure;  ///< Empty if the transport works.
    double seconds = 0;   ///< For one message each way between neighbouring ranks, all at once.
    /// `peer` failed only because some ranks are out of its reach, and would serve others given a fallback.
    bool reachesSomeLinks = false;
    bool spansNodes = false;  ///< `peer` failed, and the ranks are on several nodes.
    bool wrongData = false;   ///< The failure is a fault: the transport ran, and delivered other bytes.
};

/// Exchanges checked messages of `bytes` around the ring of two or more ranks. This rank's buffers are on
/// `side`, on the GPU that it has selected. What an MPI library claims about CUDA is unreliable, so this
/// finds out by trying, under `guardProbe`. Collective; every rank gets the same result.
ProbeResult probeTransport(const TransportSpec& spec, const Communicator& world, Side side,
                           std::size_t bytes);

}  // namespace lockstep
