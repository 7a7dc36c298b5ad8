#pragma once

#include "comm/transport/transport.hpp"

namespace lockstep {

/// NVSHMEM's put-with-signal, queued on the stream, into mailboxes on its symmetric heap. Ranks must be
/// processes that have each selected a GPU, and buffers must be on it.
std::unique_ptr<Transport> makeNvshmemTransport(const Communicator& world);

}  // namespace lockstep
