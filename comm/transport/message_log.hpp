// Lets a rank receive its messages a second time, without the other ranks.
#pragma once

#include <array>
#include <deque>

#include "comm/transport/transport.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// Copies of the messages that one rank received on each channel, in order. Each stays on the side where it
/// arrived.
class MessageLog {
public:
    /// A transport that works as `inner` does, and adds what it receives to this log.
    [[nodiscard]] std::unique_ptr<Transport> recording(std::unique_ptr<Transport> inner);
    /// A transport that sends nothing, and answers each receive at once with the channel's next message. The
    /// channels must be made in the same order as before. On the GPU, a receive may be part of a graph.
    [[nodiscard]] std::unique_ptr<Transport> replaying();

    /// Queues a copy of `message`, and returns where that will be.
    [[nodiscard]] ConstBytes keep(const Stream& stream, ConstBytes message);
    /// The messages of the first channel that has not been taken. Throws if there is none.
    [[nodiscard]] std::vector<ConstBytes> takeChannel();

private:
    std::vector<Buffer<std::byte>> blocks_;
    std::array<Bytes, 2> unused_;  ///< By side: the rest of its latest block.
    std::deque<std::vector<ConstBytes>> channels_;
};

}  // namespace lockstep
