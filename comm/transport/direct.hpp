#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Passes the buffers straight to MPI. Device buffers need a CUDA-aware MPI, which moves them by CUDA
/// IPC within a node and by GPUDirect RDMA between nodes, where the fabric has it.
std::unique_ptr<Transport> makeDirectTransport(const Communicator& world);

}  // namespace lockstep
