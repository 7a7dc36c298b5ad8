// MPI knows nothing of streams. This holds each message back until the GPU is done with its memory.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "comm/transport.hpp"

namespace lockstep {

class MessageQueue {
public:
    /// One direction of a channel. It must stay at one address from `start` to `finish`.
    struct Message {
        int peer = 0;
        int tag = 0;
        std::variant<ConstBytes, Bytes> bytes;  ///< To send or to receive.
        Event memoryReady;
        std::optional<Communicator::Request> request;
    };

    explicit MessageQueue(const Communicator& world) : world_(world) {}

    /// Hands `bytes` to MPI once `stream` has done its work so far.
    void start(Message& message, std::variant<ConstBytes, Bytes> bytes, const Stream& stream);

    /// Waits for `message`, and meanwhile moves all the others, so that the order of waits cannot deadlock.
    void finish(const Message& message);

private:
    void progress();

    const Communicator& world_;
    std::vector<Message*> open_;
};

}  // namespace lockstep
