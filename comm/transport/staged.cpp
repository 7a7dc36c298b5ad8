#include "comm/transport/staged.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "comm/transport/message_queue.hpp"
#include "comm/transport/thread_copy.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {
namespace {

/// How a message is cut up, which both ends work out from its size. Each piece costs a few microseconds of
/// CUDA and MPI calls, so pieces are long and few.
class Pieces {
public:
    static constexpr std::size_t kMost = 8;

    explicit Pieces(std::size_t bytes)
        : bytes_(bytes), count_(bytes == 0 ? 0 : std::clamp<std::size_t>(bytes / kLeastBytes, 1, kMost)) {}

    [[nodiscard]] std::size_t count() const { return count_; }

    /// Piece number `index` of a buffer that holds the message.
    template <class Span>
    [[nodiscard]] Span of(Span buffer, std::size_t index) const {
        const std::size_t stride = bytes_ / count_ / kPage * kPage;
        return buffer.subspan(index * stride, index + 1 < count_ ? stride : bytes_ - index * stride);
    }

private:
    static constexpr std::size_t kLeastBytes = std::size_t{256} << 10U;
    static constexpr std::size_t kPage = 4096;

    std::size_t bytes_, count_;
};

/// MPI sends one piece while the next is copied off the GPU, and receives one while the last is copied on.
class StagedChannel final : public Channel {
public:
    StagedChannel(MessageQueue& queue, int peer, int tag, const Stream& stream)
        : queue_(queue), stream_(stream) {
        for (Direction* direction : {&outgoing_, &incoming_}) {
            const MessageQueue::Message* previous = nullptr;
            for (MessageQueue::Message& message : direction->messages) {
                message.peer = peer;
                message.tag = tag;
                message.after = std::exchange(previous, &message);
            }
        }
    }

    void reserve(std::size_t sendBytes, std::size_t receiveBytes) override {
        grow(outgoing_.stage, sendBytes);
        grow(incoming_.stage, receiveBytes);
    }

    void startSend(ConstBytes bytes) override {
        const Bytes stage = roomFor(bytes, outgoing_.stage.span());
        const Pieces pieces(bytes.size());
        for (std::size_t index = 0; index < pieces.count(); ++index) {
            const Bytes piece = pieces.of(stage, index);
            stream_.copy(piece.data(), pieces.of(bytes, index).data(), piece.size());
            queue_.start(outgoing_.messages[index], ConstBytes(piece), stream_);
        }
    }

    void finishSend() override {
        for (const MessageQueue::Message& message : outgoing_.messages) {
            queue_.finish(message);
        }
    }

    /// MPI waits only until the last message has left the stage, and not for the stream's other work.
    void startReceive(Bytes bytes) override {
        const Bytes stage = roomFor(bytes, incoming_.stage.span());
        const Pieces pieces(bytes.size());
        destination_ = bytes;
        for (std::size_t index = 0; index < pieces.count(); ++index) {
            queue_.start(incoming_.messages[index], pieces.of(stage, index));
        }
    }

    void finishReceive() override {
        const Bytes destination = std::exchange(destination_, {});
        const Pieces pieces(destination.size());
        for (std::size_t index = 0; index < pieces.count(); ++index) {
            queue_.finish(incoming_.messages[index]);
            const Bytes piece = pieces.of(destination, index);
            stream_.copy(piece.data(), pieces.of(incoming_.stage.span(), index).data(), piece.size());
        }
        if (!destination.empty()) {
            incoming_.messages.front().memoryReady.record(stream_);  // The other pieces follow the first.
        }
    }

private:
    struct Direction {
        Buffer<std::byte> stage;
        std::array<MessageQueue::Message, Pieces::kMost> messages;
    };

    void grow(Buffer<std::byte>& stage, std::size_t size) const {
        if (size > stage.size()) {
            stream_.synchronize();  // The last message may still be on its way out of the old buffer.
            stage = {stream_.onDevice() ? Memory::Pinned : Memory::Host, withSlack(size)};
        }
    }

    MessageQueue& queue_;
    const Stream& stream_;
    Direction outgoing_, incoming_;
    Bytes destination_;
};

class StagedTransport final : public Transport {
public:
    explicit StagedTransport(const Communicator& world) : queue_(world) {}

    std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) override {
        return std::make_unique<StagedChannel>(queue_, peer, tag, stream);
    }

    void commit() override {}

private:
    MessageQueue queue_;
};

}  // namespace

std::unique_ptr<Transport> makeStagedTransport(const Communicator& world) {
    if (world.ranksAreThreads()) {
        return makeThreadCopyTransport(world, CopyRoute::ThroughHost);
    }
    return std::make_unique<StagedTransport>(world);
}

}  // namespace lockstep
