#include "comm/transport/peer.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <utility>

#include "comm/ranks/shared_memory.hpp"
#include "comm/ranks/thread_communicator.hpp"
#include "comm/transport/flag_watch.hpp"
#include "comm/transport/mailbox.hpp"
#include "comm/transport/zero_copy_path.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {
namespace {

class PeerWindows final : public Windows {
public:
    PeerWindows(const Communicator& world, WindowSizes sizes, const std::vector<ChannelEnd>& ends)
        : rank_(world.rank()),
          host_(shareMemory(world, Side::Host, sizes.host, peersOf(ends, false))),
          device_(shareMemory(world, Side::Device, sizes.device, peersOf(ends, true))) {
        if (world.ranksAreThreads()) {
            shortcuts_ = shareAmongThreads(world, std::make_shared<std::vector<ZeroCopyPath>>(ends.size()));
        } else if (sizes.device > 0) {
            std::vector<FlagWatch::Watched> watched;
            for (auto* flags = reinterpret_cast<MailboxFlags*>(host_[rank_].get());
                 const ChannelEnd& end : ends) {
                watched.push_back({&flags->arrived, end.peer});
                watched.push_back({&flags->taken, end.peer});
                ++flags;
            }
            watchdog_.emplace(world, std::move(watched));
        }
    }

    [[nodiscard]] std::byte* memoryOf(int rank, Side side) const override {
        return (side == Side::Device ? device_ : host_)[rank].get();
    }

    /// The way past the `mailbox` of `rank`. Null between processes.
    [[nodiscard]] ZeroCopyPath* shortcutTo(int rank, const Mailbox& mailbox) const {
        return shortcuts_.empty() ? nullptr : &shortcuts_[rank]->at(mailbox.flags / sizeof(MailboxFlags));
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
    std::vector<std::shared_ptr<std::vector<ZeroCopyPath>>> shortcuts_;
    std::optional<FlagWatch> watchdog_;
};

/// The flags in the host windows count the copies that have been queued, and those in the device windows the
/// copies that have run. On host buffers that is the same thing.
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
        ZeroCopyPath* zeroCopy = shortcutTo(peer, outbox);
        // A recording cannot count messages, as a mailbox does. Waiting here also gives each recording one
        // shape.
        if (!bytes.empty() && zeroCopy != nullptr && stream.isCapturing()) {
            world.waitUntil([&] { return zeroCopy->isOffered(); }, toPeer_);
        }
        if (bytes.empty() || (zeroCopy != nullptr && zeroCopy->tryToStore(bytes, stream))) {
            return;
        }
        ++sent;
        waitOnStream(&MailboxFlags::taken, takenBefore(sent));
        std::byte* slot = windows->memoryOf(peer, stream.side()) + slotFor(outbox, sent, bytes);
        copyAndRaise(slot, bytes, &MailboxFlags::arrived, sent);
    }

    /// Makes sure of a slot for the next message, because `startSend` may not wait for one.
    void finishSend() override { waitOnHost(&MailboxFlags::taken, takenBefore(sent + 1), toPeer_); }

    void startReceive(Bytes bytes) override {
        destination_ = bytes;
        if (ZeroCopyPath* zeroCopy = shortcutTo(world.rank(), inbox); zeroCopy != nullptr && !bytes.empty()) {
            zeroCopy->offer(bytes, stream);
        }
    }

    void finishReceive() override {
        const Bytes destination = std::exchange(destination_, {});
        if (destination.empty() || arrivesByZeroCopy()) {
            return;
        }
        ++received;
        waitOnHost(&MailboxFlags::arrived, received, fromPeer_);
        waitOnStream(&MailboxFlags::arrived, received);
        const std::byte* slot =
            windows->memoryOf(world.rank(), stream.side()) + slotFor(inbox, received, destination);
        copyAndRaise(destination.data(), {slot, destination.size()}, &MailboxFlags::taken, received);
    }

private:
    using Flag = MailboxFlag MailboxFlags::*;

    [[nodiscard]] ZeroCopyPath* shortcutTo(int rank, const Mailbox& mailbox) const {
        return dynamic_cast<const PeerWindows&>(*windows).shortcutTo(rank, mailbox);
    }

    /// Waits to learn which way the sender chose, and queues the wait for the message if it was the shortcut.
    [[nodiscard]] bool arrivesByZeroCopy() const {
        const ZeroCopyPath* zeroCopy = shortcutTo(world.rank(), inbox);
        if (zeroCopy == nullptr) {
            return false;
        }
        const std::atomic_ref arrived(ownFlags(Side::Host)->arrived.count);
        world.waitUntil([&] { return zeroCopy->wasTaken() || arrived > received; }, fromPeer_);
        // Asked again, because what is in the mailbox may already be the message after.
        if (!zeroCopy->wasTaken()) {
            return false;
        }
        zeroCopy->awaitMessage(stream);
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
            world.waitUntil([&] { return raised >= count; }, what);
        }
    }

    void waitOnStream(Flag flag, std::uint64_t count) const {
        if (stream.onDevice() && count > 0) {
            std::atomic_ref((ownFlags(Side::Host)->*flag).awaited).store(count);
            gpu::queueWait(&(ownFlags(Side::Device)->*flag).count, count, stream);
        }
    }

    void copyAndRaise(std::byte* to, ConstBytes from, Flag flag, std::uint64_t count) const {
        if (stream.onDevice()) {
            gpu::queueCopy({to, from.data(), from.size(), &(peerFlags(Side::Device)->*flag).count, count,
                            &ownFlags(Side::Device)->blocksDone},
                           stream);
        } else {
            stream.copy(to, from.data(), from.size());
        }
        std::atomic_ref((peerFlags(Side::Host)->*flag).count).store(count);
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
