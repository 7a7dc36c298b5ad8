// Lets a rank receive its messages a second time, without the other ranks.
#pragma once

#include <array>
#include <deque>

#include "comm/transport/transport.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// Copies of the messages that one rank received, in order. Each stays on the side where it arrived.
class MessageLog {
public:
    /// A transport that works as `inner` does, and adds what it receives to this log.
    [[nodiscard]] std::unique_ptr<Transport> recording(std::unique_ptr<Transport> inner);
    /// A transport that sends nothing, and answers each receive at once with the log's next message.
    [[nodiscard]] std::unique_ptr<Transport> replaying();

    /// Queues a copy of `message` into the log.
    void append(const Stream& stream, ConstBytes message);
    /// The first message that has not been taken. Throws unless it has that many `bytes`.
    [[nodiscard]] ConstBytes take(std::size_t bytes);

private:
    std::vector<Buffer<std::byte>> blocks_;
    std::array<Bytes, 2> unused_;  ///< By side: the rest of its latest block.
    std::deque<Bytes> messages_;
};

}  // namespace lockstep
