#include "comm/transport/direct.hpp"

#include "comm/transport/message_queue.hpp"
#include "comm/transport/thread_copy.hpp"

namespace lockstep {
namespace {

class DirectChannel final : public Channel {
public:
    DirectChannel(MessageQueue& queue, int peer, int tag, const Stream& stream)
        : queue_(queue), stream_(stream), outgoing_{peer, tag}, incoming_{peer, tag} {}

    void reserve(std::size_t /*sendBytes*/, std::size_t /*receiveBytes*/) override {}

    void startSend(ConstBytes bytes) override { start(outgoing_, bytes); }
    void finishSend() override { queue_.finish(outgoing_); }
    void startReceive(Bytes bytes) override { start(incoming_, bytes); }
    void finishReceive() override { queue_.finish(incoming_); }

private:
    template <class Span>
    void start(MessageQueue::Message& message, Span bytes) {
        if (!bytes.empty()) {
            queue_.start(message, bytes, stream_);
        }
    }

    MessageQueue& queue_;
    const Stream& stream_;
    MessageQueue::Message outgoing_, incoming_;
};

class DirectTransport final : public Transport {
public:
    explicit DirectTransport(const Communicator& world) : queue_(world) {}

    std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) override {
        return std::make_unique<DirectChannel>(queue_, peer, tag, stream);
    }

    void commit() override {}

private:
    MessageQueue queue_;
};

}  // namespace

std::unique_ptr<Transport> makeDirectTransport(const Communicator& world) {
    if (world.ranksAreThreads()) {
        return makeThreadCopyTransport(world, CopyRoute::Straight);
    }
    return std::make_unique<DirectTransport>(world);
}

}  // namespace lockstep
