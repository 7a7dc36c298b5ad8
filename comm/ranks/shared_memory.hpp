#pragma once

#include "comm/ranks/communicator.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

/// Each rank's segment of shared memory, by rank; null for those that this rank has not mapped. Releasing
/// another process's segment unmaps it, which must happen before that process frees it.
using SharedMemory = std::vector<std::shared_ptr<std::byte>>;

/// Allocates `bytes` of zeros on `side`, and maps the segments of `peers`, which must be on this node: by
/// plain pointers between threads, and by CUDA IPC or POSIX shared memory between processes. Collective.
SharedMemory shareMemory(const Communicator& world, Side side, std::size_t bytes,
                         const std::vector<int>& peers);

/// Calls `share` until no rank gets a null segment for one of its `peers`. Memory that was refused stays
/// allocated until MPI ends, so that the next lies elsewhere. Collective, between processes.
SharedMemory shareInFreshPlace(const Communicator& world, const std::vector<int>& peers,
                               const std::function<SharedMemory()>& share);

}  // namespace lockstep
