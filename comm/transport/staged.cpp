#include "comm/transport/staged.hpp"

#include "comm/transport/direct.hpp"
#include "comm/transport/thread_copy.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {
namespace {

/// Asynchronous copies around a direct channel between host buffers.
class StagedChannel final : public Channel {
public:
    StagedChannel(std::unique_ptr<Channel> betweenHosts, const Stream& stream)
        : betweenHosts_(std::move(betweenHosts)), stream_(stream) {}

    void reserve(std::size_t sendBytes, std::size_t receiveBytes) override {
        grow(outgoing_, sendBytes);
        grow(incoming_, receiveBytes);
    }

    void startSend(ConstBytes bytes) override {
        const Bytes stage = roomFor(bytes, outgoing_.span());
        stream_.copy(stage.data(), bytes.data(), bytes.size());
        betweenHosts_->startSend(stage);
    }

    void finishSend() override { betweenHosts_->finishSend(); }

    void startReceive(Bytes bytes) override {
        destination_ = bytes;
        betweenHosts_->startReceive(roomFor(bytes, incoming_.span()));
    }

    void finishReceive() override {
        betweenHosts_->finishReceive();
        stream_.copy(destination_.data(), incoming_.data(), destination_.size());
    }

private:
    void grow(Buffer<std::byte>& stage, std::size_t size) const {
        if (size > stage.size()) {
            stream_.synchronize();  // The last message may still be on its way out of the old buffer.
            stage = {stream_.onDevice() ? Memory::Pinned : Memory::Host, withSlack(size)};
        }
    }

    std::unique_ptr<Channel> betweenHosts_;
    const Stream& stream_;
    Buffer<std::byte> outgoing_, incoming_;
    Bytes destination_;
};

class StagedTransport final : public Transport {
public:
    explicit StagedTransport(const Communicator& world) : betweenHosts_(makeDirectTransport(world)) {}

    std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) override {
        return std::make_unique<StagedChannel>(betweenHosts_->connect(peer, tag, stream), stream);
    }

    void commit() override {}

private:
    std::unique_ptr<Transport> betweenHosts_;
};

}  // namespace

std::unique_ptr<Transport> makeStagedTransport(const Communicator& world) {
    if (world.ranksAreThreads()) {
        return makeThreadCopyTransport(world, CopyRoute::ThroughHost);
    }
    return std::make_unique<StagedTransport>(world);
}

}  // namespace lockstep
