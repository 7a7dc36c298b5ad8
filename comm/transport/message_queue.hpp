// Nonblocking MPI messages, ordered against a stream. MPI knows nothing of streams, so each MPI_Isend or
// MPI_Irecv is delayed until the GPU is done with the buffer.
#pragma once

#include <optional>
#include <variant>
#include <vector>

#include "comm/ranks/mpi_communicator.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

class MessageQueue {
public:
    /// One direction of a channel. It must stay at one address from `start` to `finish`.
    struct Message {
        int peer = 0;
        int tag = 0;
        std::variant<ConstBytes, Bytes> bytes;  ///< To send or to receive.
        Event memoryReady;
        std::optional<MPI_Request> request;
        /// An earlier message with the same peer and tag, which must reach MPI first so that they match in
        /// order.
        const Message* after = nullptr;
    };

    /// Collective. It has an MPI communicator of its own, so its tags cannot match another queue's.
    explicit MessageQueue(const Communicator& world)
        : world_(world), ownRanks_(world.split(0)), handle_(MpiCommunicator::handleOf(*ownRanks_)) {}

    /// Hands `bytes` to MPI once `stream` has done its work so far.
    void start(Message& message, std::variant<ConstBytes, Bytes> bytes, const Stream& stream);
    /// Hands `bytes` to MPI once `message.memoryReady` has happened, as it was last recorded.
    void start(Message& message, std::variant<ConstBytes, Bytes> bytes);
    [[nodiscard]] bool isOpen(const Message& message) const;
    void finish(const Message& message) const;

private:
    [[nodiscard]] MPI_Request startRequest(const Message& message) const;
    void advance();

    const Communicator& world_;
    std::unique_ptr<Communicator> ownRanks_;
    MPI_Comm handle_;
    std::vector<Message*> open_;
    ProgressHook progress_{[this] { advance(); }};
};

}  // namespace lockstep
