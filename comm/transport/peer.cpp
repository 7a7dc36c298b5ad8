#include "comm/transport/peer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <optional>
#include <utility>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/shared_memory.hpp"
#include "comm/ranks/thread_communicator.hpp"
#include "comm/ranks/watchdog.hpp"
#include "comm/transport/mailbox.hpp"
#include "comm/transport/zero_copy_path.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {
namespace {

/// The host's copy of a flag that this rank's GPU may wait for.
struct WatchedFlag {
    MailboxFlag* flag;
    int peer;
    std::uint64_t lastCount = 0;
    Stopwatch waited;
};

/// The time-out for waits that only the GPU makes. A rank whose stream waits for a stopped peer blocks in
/// CUDA for ever, and cannot throw. So the watchdog thread calls this, which aborts the job if a flag stays
/// below the awaited count for `timeout` seconds.
void abortIfGpuWaitsTooLong(std::vector<WatchedFlag>& flags, const Watchdog& watchdog, double timeout) {
    for (WatchedFlag& watched : flags) {
        const std::uint64_t count = std::atomic_ref(watched.flag->count);
        if (count != watched.lastCount || count >= std::atomic_ref(watched.flag->awaited)) {
            watched.lastCount = count;
            watched.waited = {};
        } else if (watched.waited.read() > timeout) {
            const Error error = watchdog.timeoutError(timeout, fmt::format("rank {}", watched.peer),
                                                      ErrorCause::MessageTimeout);
            abortAllRanks(error.code(), fmt::format("lockstep: the GPU of {}\n", error.what()));
        }
    }
}

class PeerWindows final : public Windows {
public:
    PeerWindows(const Communicator& world, WindowSizes sizes, const std::vector<ChannelEnd>& ends)
        : rank_(world.rank()),
          host_(shareMemory(world, Side::Host, sizes.host, peersOf(ends, false))),
          device_(shareMemory(world, Side::Device, sizes.device, peersOf(ends, true))) {
        if (world.ranksAreThreads()) {
            zeroCopyPaths_ =
                shareAmongThreads(world, std::make_shared<std::vector<ZeroCopyPath>>(ends.size()));
        } else if (sizes.device > 0) {
            std::vector<WatchedFlag> watched;
            for (auto* flags = reinterpret_cast<MailboxFlags*>(host_[rank_].get());
                 const ChannelEnd& end : ends) {
                watched.push_back({&flags->arrived, end.peer});
                watched.push_back({&flags->taken, end.peer});
                ++flags;
            }
            gpuTimeout_.emplace(
                [flags = std::move(watched), watchdog = &Watchdog::own(),
                 timeout = world.timeout()]() mutable { abortIfGpuWaitsTooLong(flags, *watchdog, timeout); });
        }
    }

    [[nodiscard]] std::byte* memoryOf(int rank, Side side) const override {
        return (side == Side::Device ? device_ : host_)[rank].get();
    }

    /// The path that bypasses the `mailbox` of `rank`. Null between processes.
    [[nodiscard]] ZeroCopyPath* zeroCopyPathTo(int rank, const Mailbox& mailbox) const {
        return zeroCopyPaths_.empty() ? nullptr
                                      : &zeroCopyPaths_[rank]->at(mailbox.flags / sizeof(MailboxFlags));
    }

    void unmapPeers() override {
        for (int rank = 0; rank < std::ssize(device_); ++rank) {
            if (rank != rank_) {
                device_[rank].reset();
            }
        }
    }

private:
    static std::vector<int> peersOf(const std::vector<ChannelEnd>& ends, bool onlyOnDevice) {
        std::vector<int> peers;
        for (const ChannelEnd& end : ends) {
            if ((end.side == Side::Device || !onlyOnDevice) && std::ranges::count(peers, end.peer) == 0) {
                peers.push_back(end.peer);
            }
        }
        return peers;
    }

    int rank_;
    SharedMemory host_, device_;
    std::vector<std::shared_ptr<std::vector<ZeroCopyPath>>> zeroCopyPaths_;
    std::optional<Watchdog::PeriodicCheck> gpuTimeout_;  ///< Last, because it reads `host_`.
};

/// One end of a `peer` channel. The flags in the host windows count the copies that have been queued, and
/// those in the device windows the copies that have run. On host buffers that is the same thing.
///
/// A process queues its GPU's waits and goes on. That is safe because it has a CUDA context of its own: a
/// waiting stream can hold up only what this rank queues later, as a blocking receive would. Threads share a
/// context, where a waiting stream also holds up the peer's cudaFree, the loading of its kernels and its
/// streams in the same hardware queue, and so perhaps the very send that it waits for. Hence a thread queues
/// a wait only after the peer has queued the copy. It still never waits for a GPU.
class PeerChannel final : public MailboxChannel {
public:
    PeerChannel(const Communicator& ranks, int peerRank, int tag, const Stream& ownStream)
        : MailboxChannel(ranks, peerRank, tag, ownStream),
          hostWaits_(!stream.onDevice() || world.ranksAreThreads()),
          toPeer_(fmt::format("a message to rank {}", peer)),
          fromPeer_(fmt::format("a message from rank {}", peer)) {}

    void startSend(ConstBytes bytes) override {
        CopyBatch batch(stream);
        startSendIn(batch, bytes);
        batch.queue();
    }

    void startSendIn(CopyBatch& batch, ConstBytes bytes) override {
        ZeroCopyPath* path = zeroCopyPathTo(peer, outbox);
        // A captured graph cannot use the mailbox, whose slot and count change with each message. So wait for
        // the receiver's buffer, which also gives every capture the same nodes.
        if (!bytes.empty() && path != nullptr && stream.isCapturing()) {
            world.waitForMessage([&] { return path->isOffered(); }, toPeer_);
        }
        if (bytes.empty() || (path != nullptr && path->tryToStore(bytes, stream, batch))) {
            return;
        }
        ++sent;
        waitOnStream(&MailboxFlags::taken, takenBefore(sent));
        std::byte* slot = windows->memoryOf(peer, stream.side()) + slotFor(outbox, sent, bytes);
        copyAndRaise(batch, slot, bytes, &MailboxFlags::arrived, sent);
    }

    /// Waits for a free slot for the next message, because `startSend` must not wait.
    void finishSend() override { waitOnHost(&MailboxFlags::taken, takenBefore(sent + 1), toPeer_); }

    void startReceive(Bytes bytes) override {
        destination_ = bytes;
        if (ZeroCopyPath* path = zeroCopyPathTo(world.rank(), inbox); path != nullptr && !bytes.empty()) {
            path->offer(bytes, stream);
        }
    }

    void finishReceive() override {
        CopyBatch batch(stream);
        finishReceiveIn(batch);
        batch.queue();
    }

    void finishReceiveIn(CopyBatch& batch) override {
        const Bytes destination = std::exchange(destination_, {});
        if (destination.empty() || arrivesByZeroCopy(batch)) {
            return;
        }
        ++received;
        waitOnHost(&MailboxFlags::arrived, received, fromPeer_);
        waitOnStream(&MailboxFlags::arrived, received);
        const std::byte* slot =
            windows->memoryOf(world.rank(), stream.side()) + slotFor(inbox, received, destination);
        copyAndRaise(batch, destination.data(), {slot, destination.size()}, &MailboxFlags::taken, received);
    }

private:
    using Flag = MailboxFlag MailboxFlags::*;

    [[nodiscard]] ZeroCopyPath* zeroCopyPathTo(int rank, const Mailbox& mailbox) const {
        return dynamic_cast<const PeerWindows&>(*windows).zeroCopyPathTo(rank, mailbox);
    }

    /// Waits until the sender has chosen the mailbox or the zero-copy path. For the latter, it queues the
    /// stream's wait and returns true.
    [[nodiscard]] bool arrivesByZeroCopy(CopyBatch& batch) const {
        const ZeroCopyPath* path = zeroCopyPathTo(world.rank(), inbox);
        if (path == nullptr) {
            return false;
        }
        const std::atomic_ref arrived(ownFlags(Side::Host)->arrived.count);
        world.waitForMessage([&] { return path->wasTaken() || arrived > received; }, fromPeer_);
        // Test this and not the mailbox, which may already hold the next message.
        if (!path->wasTaken()) {
            return false;
        }
        path->awaitMessage(stream, batch);
        return true;
    }

    [[nodiscard]] MailboxFlags* ownFlags(Side side) const {
        return reinterpret_cast<MailboxFlags*>(windows->memoryOf(world.rank(), side) + inbox.flags);
    }

    [[nodiscard]] MailboxFlags* peerFlags(Side side) const {
        return reinterpret_cast<MailboxFlags*>(windows->memoryOf(peer, side) + outbox.flags);
    }

    void waitOnHost(Flag flag, std::uint64_t count, std::string_view what) const {
        if (hostWaits_ && count > 0) {
            const std::atomic_ref raised((ownFlags(Side::Host)->*flag).count);
            world.waitForMessage([&] { return raised >= count; }, what);
        }
    }

    void waitOnStream(Flag flag, std::uint64_t count) const {
        if (stream.onDevice() && count > 0) {
            std::atomic_ref((ownFlags(Side::Host)->*flag).awaited).store(count);
            gpu::queueWait(&(ownFlags(Side::Device)->*flag).count, count, stream);
        }
    }

    void copyAndRaise(CopyBatch& batch, std::byte* to, ConstBytes from, Flag flag,
                      std::uint64_t count) const {
        gpu::SignalledCopy copy{to, from.data(), from.size()};
        if (stream.onDevice()) {
            copy.flag = &(peerFlags(Side::Device)->*flag).count;
            copy.value = count;
            copy.blocksDone = &ownFlags(Side::Device)->blocksDone;
            copy.announcedBy =
                flag == &MailboxFlags::taken ? &ownFlags(Side::Device)->arrived.count : nullptr;
        }
        batch.add(copy, [queued = &(peerFlags(Side::Host)->*flag).count, count] {
            std::atomic_ref(*queued).store(count);
        });
    }

    bool hostWaits_;
    std::string toPeer_, fromPeer_;
    Bytes destination_;
};

class PeerTransport final : public MailboxTransport {
public:
    explicit PeerTransport(const Communicator& ranks)
        : MailboxTransport(ranks, {.slots = MailboxChannel::kRingSlots}) {}

protected:
    std::unique_ptr<MailboxChannel> makeChannel(int peer, int tag, const Stream& stream) override {
        return std::make_unique<PeerChannel>(world, peer, tag, stream);
    }

    std::shared_ptr<Windows> openWindows(const std::vector<WindowSizes>& sizes,
                                         const std::vector<ChannelEnd>& ends) override {
        return std::make_shared<PeerWindows>(world, sizes[world.rank()], ends);
    }
};

}  // namespace

std::unique_ptr<Transport> makePeerTransport(const Communicator& world) {
    return std::make_unique<PeerTransport>(world);
}

}  // namespace lockstep
