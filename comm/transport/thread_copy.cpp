#include "comm/transport/thread_copy.hpp"

#include <fmt/format.h>

#include <atomic>
#include <map>
#include <mutex>
#include <tuple>
#include <utility>

#include "comm/ranks/thread_communicator.hpp"
#include "comm/transport/peer_reach.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {
namespace {

/// The message in flight in one direction of a channel. Only the receiver touches it while `isSent` is set,
/// and otherwise only the sender.
struct SharedMessage {
    std::atomic<bool> isSent = false;
    ConstBytes bytes;
    Event bytesReady, bytesTaken;
    Buffer<std::byte> stage;
    Side receiverSide = Side::Host;  ///< Set once, by `connect`.
    int receiverGpu = 0;             ///< Likewise, if that side is the device.
};

/// The `SharedMessage`s of all channels, in which both ends look up the same one.
class MessageTable {
public:
    SharedMessage& between(int sender, int receiver, int tag) {
        const std::scoped_lock lock(mutex_);
        return messages_[{sender, receiver, tag}];
    }

private:
    std::mutex mutex_;
    std::map<std::tuple<int, int, int>, SharedMessage> messages_;
};

class ThreadCopyChannel final : public Channel {
public:
    ThreadCopyChannel(const Communicator& threads, MessageTable& table, int peer, int tag,
                      const Stream& stream)
        : threads_(threads),
          stream_(stream),
          peer_(peer),
          outgoing_(table.between(threads.rank(), peer, tag)),
          incoming_(table.between(peer, threads.rank(), tag)),
          toPeer_(fmt::format("a message to rank {}", peer)),
          fromPeer_(fmt::format("a message from rank {}", peer)) {
        incoming_.receiverSide = stream.side();
        incoming_.receiverGpu = stream.onDevice() ? gpu::selectedDevice() : 0;
    }

    void reserve(std::size_t sendBytes, std::size_t /*receiveBytes*/) override {
        reserved_ = std::max(reserved_, sendBytes);
    }

    /// Without peer access a copy between two GPUs still works, but CUDA takes it through the host. The peer
    /// must have connected.
    void requirePeerAccess() const {
        const bool joinsGpus = stream_.onDevice() && outgoing_.receiverSide == Side::Device;
        if (joinsGpus && !gpu::enablePeerAccess(outgoing_.receiverGpu)) {
            throw Error(ExitCode::Unavailable, whyCopyIsNotDirect(threads_.rank(), peer_));
        }
    }

    /// The peer must have connected.
    void commit(CopyRoute route) {
        // A host stream cannot read device memory.
        staged_ = route == CopyRoute::ThroughHost || outgoing_.receiverSide != stream_.side();
        if (staged_ && reserved_ > outgoing_.stage.size()) {
            outgoing_.bytesTaken.synchronize();
            outgoing_.stage = {stream_.onDevice() ? Memory::Pinned : Memory::Host, withSlack(reserved_)};
        }
    }

    void startSend(ConstBytes bytes) override {
        sending_ = !bytes.empty();
        if (!sending_) {
            return;
        }
        outgoing_.bytes = staged_ ? stage(bytes) : bytes;
        outgoing_.bytesReady.record(stream_);
        outgoing_.isSent = true;
    }

    void finishSend() override {
        threads_.waitForMessage([&] { return !outgoing_.isSent; }, toPeer_);
        if (sending_ && !staged_) {
            stream_.wait(outgoing_.bytesTaken);
        }
    }

    void startReceive(Bytes bytes) override { destination_ = bytes; }
    void finishReceive() override {
        threads_.waitForMessage([&] { return tryToReceive(); }, fromPeer_);
    }

private:
    ConstBytes stage(ConstBytes bytes) {
        const Bytes room = roomFor(bytes, outgoing_.stage.span());
        stream_.wait(outgoing_.bytesTaken);  // The last message may still be on its way out of the buffer.
        stream_.copy(room.data(), bytes.data(), bytes.size());
        return room;
    }

    /// Queues the copy for the open receive, if its send has started. Returns whether no receive is open any
    /// more.
    bool tryToReceive() {
        if (!destination_.empty() && incoming_.isSent) {
            const Bytes room = roomFor(incoming_.bytes, std::exchange(destination_, {}));
            stream_.wait(incoming_.bytesReady);
            stream_.copy(room.data(), incoming_.bytes.data(), room.size());
            incoming_.bytesTaken.record(stream_);
            incoming_.isSent = false;
        }
        return destination_.empty();
    }

    const Communicator& threads_;
    const Stream& stream_;
    int peer_;
    SharedMessage& outgoing_;
    SharedMessage& incoming_;
    std::string toPeer_, fromPeer_;
    std::size_t reserved_ = 0;
    bool staged_ = false, sending_ = false;
    Bytes destination_;
    ProgressHook progress_{[this] { tryToReceive(); }};
};

class ThreadCopyTransport final : public Transport {
public:
    ThreadCopyTransport(const Communicator& threads, CopyRoute route)
        : threads_(threads),
          route_(route),
          table_(broadcastAmongThreads(threads,
                                       threads.rank() == 0 ? std::make_shared<MessageTable>() : nullptr)) {}

    std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) override {
        auto channel = std::make_unique<ThreadCopyChannel>(threads_, *table_, peer, tag, stream);
        channels_.push_back(channel.get());
        return channel;
    }

    void commit() override {
        // This is also the barrier after which every peer has connected.
        const bool anyIsNew = threads_.onAnyRank(committed_ < channels_.size());
        if (anyIsNew && route_ == CopyRoute::Straight) {
            threads_.collectively([&] {
                for (const ThreadCopyChannel* channel : std::span(channels_).subspan(committed_)) {
                    channel->requirePeerAccess();
                }
            });
        }
        committed_ = channels_.size();
        for (ThreadCopyChannel* channel : channels_) {
            channel->commit(route_);
        }
    }

private:
    const Communicator& threads_;
    CopyRoute route_;
    std::shared_ptr<MessageTable> table_;
    std::vector<ThreadCopyChannel*> channels_;
    std::size_t committed_ = 0;  ///< How many of them the last commit saw.
};

}  // namespace

std::unique_ptr<Transport> makeThreadCopyTransport(const Communicator& threads, CopyRoute route) {
    return std::make_unique<ThreadCopyTransport>(threads, route);
}

}  // namespace lockstep
