#include "comm/transport/message_queue.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep {

void MessageQueue::start(Message& message, std::variant<ConstBytes, Bytes> bytes, const Stream& stream) {
    message.memoryReady.record(stream);
    start(message, bytes);
}

void MessageQueue::start(Message& message, std::variant<ConstBytes, Bytes> bytes) {
    message.bytes = bytes;
    message.request.reset();
    open_.push_back(&message);
    advance();
}

bool MessageQueue::isOpen(const Message& message) const {
    return std::ranges::find(open_, &message) != open_.end();
}

void MessageQueue::finish(const Message& message) const {
    if (isOpen(message)) {
        const char* direction = std::holds_alternative<Bytes>(message.bytes) ? "from" : "to";
        world_.waitForMessage([&] { return !isOpen(message); },
                              fmt::format("a message {} rank {}", direction, message.peer));
    }
}

MPI_Request MessageQueue::startRequest(const Message& message) const {
    MPI_Request request = MPI_REQUEST_NULL;
    if (const Bytes* incoming = std::get_if<Bytes>(&message.bytes)) {
        checkMpi(MPI_Irecv(incoming->data(), mpiCount(incoming->size()), MPI_BYTE, message.peer, message.tag,
                           handle_, &request));
    } else {
        const ConstBytes outgoing = std::get<ConstBytes>(message.bytes);
        checkMpi(MPI_Isend(outgoing.data(), mpiCount(outgoing.size()), MPI_BYTE, message.peer, message.tag,
                           handle_, &request));
    }
    return request;
}

void MessageQueue::advance() {
    std::erase_if(open_, [this](Message* message) {
        const bool isNext = message->after == nullptr || message->after->request;
        if (!message->request && isNext && message->memoryReady.hasHappened()) {
            message->request = startRequest(*message);
        }
        return message->request && isComplete(*message->request);
    });
}

}  // namespace lockstep
