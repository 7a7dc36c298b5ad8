#include "comm/message_queue.hpp"

#include <algorithm>

namespace lockstep {

void MessageQueue::start(Message& message, std::variant<ConstBytes, Bytes> bytes, const Stream& stream) {
    message.bytes = bytes;
    message.request.reset();
    message.memoryReady.record(stream);
    open_.push_back(&message);
    progress();
}

void MessageQueue::finish(const Message& message) {
    const auto hasLeft = [&] {
        progress();
        return std::ranges::find(open_, &message) == open_.end();
    };
    world_.waitUntil(hasLeft, std::holds_alternative<Bytes>(message.bytes) ? "a message to arrive"
                                                                           : "a message to be taken");
}

void MessageQueue::progress() {
    std::erase_if(open_, [](Message* message) {
        if (!message->request && message->memoryReady.hasHappened()) {
            const Bytes* incoming = std::get_if<Bytes>(&message->bytes);
            message->request = incoming != nullptr
                                   ? Communicator::startReceive(*incoming, message->peer, message->tag)
                                   : Communicator::startSend(std::get<ConstBytes>(message->bytes),
                                                             message->peer, message->tag);
        }
        return message->request && Communicator::isComplete(*message->request);
    });
}

}  // namespace lockstep
