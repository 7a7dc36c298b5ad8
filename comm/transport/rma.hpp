#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// MPI's remote memory access: `MPI_Put` into the receiver's mailbox, then an empty message to say so. Ranks
/// must be processes, and device buffers need a CUDA-aware MPI.
std::unique_ptr<Transport> makeRmaTransport(const Communicator& world);

}  // namespace lockstep
