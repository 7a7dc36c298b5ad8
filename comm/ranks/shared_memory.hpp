#pragma once

#include "comm/ranks/communicator.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

/// A piece of every rank's memory, by rank; null where this rank has not asked for it. Dropping another
/// process's piece unmaps it, which must come before that process drops its own.
using SharedMemory = std::vector<std::shared_ptr<std::byte>>;

/// Allocates `bytes` of zeros on `side`, and maps the pieces of `peers`, which must be in reach: by plain
/// pointers between threads, and by CUDA IPC or POSIX shared memory between processes. Collective.
SharedMemory shareMemory(const Communicator& world, Side side, std::size_t bytes,
                         const std::vector<int>& peers);

}  // namespace lockstep
