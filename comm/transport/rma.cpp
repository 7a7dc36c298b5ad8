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
            const Watchdog::Limit limit(timeout_, "the other ranks in MPI_Win_create");
            checkMpi(MPI_Win_create(memory_.data(), static_cast<MPI_Aint>(bytes), 1, MPI_INFO_NULL,
                                    MpiCommunicator::handleOf(world), &handle_));
            checkMpi(MPI_Win_set_errhandler(handle_, MPI_ERRORS_RETURN));
            checkMpi(MPI_Win_lock_all(MPI_MODE_NOCHECK, handle_));
        });
    }
    MpiWindow(const MpiWindow&) = delete;
    MpiWindow& operator=(const MpiWindow&) = delete;

    ~MpiWindow() {
        const Watchdog::Limit limit(timeout_, "the other ranks in MPI_Win_free");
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

/// The receiver invites each put with an empty message. That shows that its one slot is free, and that it
/// will call MPI until the message is there: some libraries finish a put only with the target's help.
class RmaChannel final : public MailboxChannel {
public:
    RmaChannel(const Communicator& ranks, MessageQueue& queue, int peerRank, int tag, const Stream& ownStream)
        : MailboxChannel(ranks, peerRank, tag, ownStream),
          queue_(queue),
          invitationOut_{peer, 2 * tag},
          invitationIn_{peer, 2 * tag},
          noticeOut_{peer, 2 * tag + 1},
          noticeIn_{peer, 2 * tag + 1},
          toPeer_(fmt::format("a message to rank {}", peer)) {}

    void startSend(ConstBytes bytes) override {
        if (!bytes.empty()) {
            // The queue holds this back until the stream has written the bytes.
            queue_.start(invitationIn_, Bytes{}, stream);
            unput_ = bytes;
        }
    }

    void finishSend() override {
        world.waitUntil([&] { return unput_.empty() && !queue_.isOpen(noticeOut_); }, toPeer_);
    }

    void startReceive(Bytes bytes) override {
        destination_ = bytes;
        if (!bytes.empty()) {
            queue_.start(noticeIn_, Bytes{}, atOnce_);
            // The queue holds this back until the stream has copied the last message out of the slot.
            queue_.start(invitationOut_, ConstBytes{}, stream);
        }
    }

    void finishReceive() override {
        if (destination_.empty()) {
            return;
        }
        queue_.finish(invitationOut_);
        queue_.finish(noticeIn_);
        checkMpi(MPI_Win_sync(window().handle()));
        stream.copy(destination_.data(), window().memory() + slotFor(inbox, 0, destination_),
                    destination_.size());
        destination_ = {};
    }

private:
    [[nodiscard]] const MpiWindow& window() const {
        return dynamic_cast<const RmaWindows&>(*windows).on(stream.side());
    }

    void putIfInvited() {
        if (unput_.empty() || queue_.isOpen(invitationIn_)) {
            return;
        }
        const int count = mpiCount(unput_.size());
        const auto slot = static_cast<MPI_Aint>(slotFor(outbox, 0, unput_));
        const Watchdog::Limit limit(world.timeout(), toPeer_.c_str());
        checkMpi(MPI_Put(unput_.data(), count, MPI_BYTE, peer, slot, count, MPI_BYTE, window().handle()));
        checkMpi(MPI_Win_flush(peer, window().handle()));
        queue_.start(noticeOut_, ConstBytes{}, atOnce_);
        unput_ = {};
    }

    MessageQueue& queue_;
    Stream atOnce_{Side::Host};
    MessageQueue::Message invitationOut_, invitationIn_, noticeOut_, noticeIn_;
    std::string toPeer_;
    ConstBytes unput_;
    Bytes destination_;
    Progress progress_{[this] { putIfInvited(); }};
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
