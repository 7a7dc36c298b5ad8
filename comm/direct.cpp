#include "comm/direct.hpp"

#include "comm/message_queue.hpp"

namespace lockstep {
namespace {

class DirectChannel final : public Channel {
public:
    DirectChannel(MessageQueue& queue, int peer, int tag, const Stream& stream)
        : queue_(queue), stream_(stream), outgoing_{peer, tag}, incoming_{peer, tag} {}

    void startSend(ConstBytes bytes) override { queue_.start(outgoing_, bytes, stream_); }
    void finishSend() override { queue_.finish(outgoing_); }
    void startReceive(Bytes bytes) override { queue_.start(incoming_, bytes, stream_); }
    void finishReceive() override { queue_.finish(incoming_); }

private:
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

private:
    MessageQueue queue_;
};

}  // namespace

std::unique_ptr<Transport> makeDirectTransport(const Communicator& world) {
    return std::make_unique<DirectTransport>(world);
}

}  // namespace lockstep
