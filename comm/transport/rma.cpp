#include "comm/transport/rma.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "comm/ranks/watchdog.hpp"
#include "comm/transport/mailbox.hpp"
#include "comm/transport/message_queue.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {
namespace {

/// An MPI window that every rank may put into at any time.
class MpiWindow {
public:
    /// Collective.
    MpiWindow(const Communicator& world, Side side, std::size_t bytes) : timeout_(world.timeout()) {
        world.collectively([&] { memory_ = {memoryOn(side), bytes}; });
        world.collectively([&] {
            const Watchdog::ScopedTimeout limit(timeout_, "the other ranks in MPI_Win_create");
            checkMpi(MPI_Win_create(memory_.data(), static_cast<MPI_Aint>(bytes), 1, MPI_INFO_NULL,
                                    MpiCommunicator::handleOf(world), &handle_));
            checkMpi(MPI_Win_set_errhandler(handle_, MPI_ERRORS_RETURN));
            checkMpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, handle_));
        });
    }
    MpiWindow(const MpiWindow&) = delete;
    MpiWindow& operator=(const MpiWindow&) = delete;

    ~MpiWindow() {
        const Watchdog::ScopedTimeout limit(timeout_, "the other ranks in MPI_Win_free");
        MPI_Win_unlock_all(handle_);
        MPI_Win_free(&handle_);
    }

    [[nodiscard]] std::byte* memory() const { return memory_.data(); }
    [[nodiscard]] MPI_Win handle() const { return handle_; }

private:
    double timeout_;
    Buffer<std::byte> memory_;
    MPI_Win handle_ = MPI_WIN_NULL;
};

class RmaWindows final : public Windows {
public:
    RmaWindows(const Communicator& world, const std::vector<WindowSizes>& sizes)
        : rank_(world.rank()), host_(world, Side::Host, sizes[rank_].host) {
        if (std::ranges::max(sizes, {}, &WindowSizes::device).device > 0) {
            device_.emplace(world, Side::Device, sizes[rank_].device);
        }
    }

    [[nodiscard]] const MpiWindow& on(Side side) const { return side == Side::Device ? *device_ : host_; }

    [[nodiscard]] std::byte* memoryOf(int rank, Side side) const override {
        return rank == rank_ ? on(side).memory() : nullptr;
    }

private:
    int rank_;
    MpiWindow host_;
    std::optional<MpiWindow> device_;
};

/// A put between two empty messages: the receiver's clear-to-send before it, and the sender's notification
/// after it. Clear-to-send says that the one slot is free, and that the receiver will keep calling MPI until
/// the data arrives. Some libraries complete a put only while the target calls MPI.
class RmaChannel final : public MailboxChannel {
public:
    RmaChannel(const Communicator& ranks, MessageQueue& queue, int peerRank, int tag, const Stream& ownStream)
        : MailboxChannel(ranks, peerRank, tag, ownStream),
          queue_(queue),
          clearToSendOut_{peer, 2 * tag},
          clearToSendIn_{peer, 2 * tag},
          notificationOut_{peer, 2 * tag + 1},
          notificationIn_{peer, 2 * tag + 1},
          toPeer_(fmt::format("a message to rank {}", peer)) {}

    void startSend(ConstBytes bytes) override {
        if (!bytes.empty()) {
            // The queue holds this back until the stream has written the bytes.
            queue_.start(clearToSendIn_, Bytes{}, stream);
            pendingPut_ = bytes;
        }
    }

    void finishSend() override {
        world.waitForMessage([&] { return pendingPut_.empty() && !queue_.isOpen(notificationOut_); },
                             toPeer_);
    }

    void startReceive(Bytes bytes) override {
        destination_ = bytes;
        if (!bytes.empty()) {
            queue_.start(notificationIn_, Bytes{}, hostStream_);
            // The queue holds this back until the stream has copied the last message out of the slot.
            queue_.start(clearToSendOut_, ConstBytes{}, stream);
        }
    }

    void finishReceive() override {
        if (destination_.empty()) {
            return;
        }
        queue_.finish(clearToSendOut_);
        queue_.finish(notificationIn_);
        checkMpi(MPI_Win_sync(window().handle()));
        stream.copy(destination_.data(), window().memory() + slotFor(inbox, 0, destination_),
                    destination_.size());
        destination_ = {};
    }

private:
    [[nodiscard]] const MpiWindow& window() const {
        return dynamic_cast<const RmaWindows&>(*windows).on(stream.side());
    }

    void putIfClearToSend() {
        if (pendingPut_.empty() || queue_.isOpen(clearToSendIn_)) {
            return;
        }
        const int count = mpiCount(pendingPut_.size());
        const auto slot = static_cast<MPI_Aint>(slotFor(outbox, 0, pendingPut_));
        const Watchdog::ScopedTimeout limit(world.timeout(), toPeer_.c_str());
        checkMpi(
            MPI_Put(pendingPut_.data(), count, MPI_BYTE, peer, slot, count, MPI_BYTE, window().handle()));
        checkMpi(MPI_Win_flush(peer, window().handle()));
        queue_.start(notificationOut_, ConstBytes{}, hostStream_);
        pendingPut_ = {};
    }

    MessageQueue& queue_;
    Stream hostStream_{Side::Host};  ///< For messages that need not wait for the GPU.
    MessageQueue::Message clearToSendOut_, clearToSendIn_, notificationOut_, notificationIn_;
    std::string toPeer_;
    ConstBytes pendingPut_;
    Bytes destination_;
    ProgressHook progress_{[this] { putIfClearToSend(); }};
};

class RmaTransport final : public MailboxTransport {
public:
    explicit RmaTransport(const Communicator& ranks) : MailboxTransport(ranks, {.slots = 1}), queue_(ranks) {}

protected:
    std::unique_ptr<MailboxChannel> makeChannel(int peer, int tag, const Stream& stream) override {
        return std::make_unique<RmaChannel>(world, queue_, peer, tag, stream);
    }

    std::shared_ptr<Windows> openWindows(const std::vector<WindowSizes>& sizes,
                                         const std::vector<ChannelEnd>& /*ends*/) override {
        return std::make_shared<RmaWindows>(world, sizes);
    }

private:
    MessageQueue queue_;
};

}  // namespace

std::unique_ptr<Transport> makeRmaTransport(const Communicator& world) {
    return std::make_unique<RmaTransport>(world);
}

}  // namespace lockstep
