#include "comm/transport/peer.hpp"

#include <fmt/format.h>

#include <atomic>
#include <utility>

#include "comm/transport/peer_windows.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {
namespace {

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
        // A graph cannot use the ring, whose slot and count change with each message. A process takes the
        // spare slot. A thread waits for the receiver's buffer, which also gives every capture the same
        // nodes.
        if (!bytes.empty() && stream.isCapturing()) {
            if (path == nullptr) {
                sendThroughSpare(batch, bytes);
                return;
            }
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
        if (stream.isCapturing()) {
            receiveThroughSpare(batch, destination);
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

    void sendThroughSpare(CopyBatch& batch, ConstBytes message) const {
        requireRoom(message, outbox.slotBytes);
        copyInTurn(batch,
                   {windows->memoryOf(peer, Side::Device) + outbox.spareSlot, message.data(), message.size(),
                    &peerFlags(Side::Device)->ownSpareIsFull, 1},
                   ownFlags(Side::Device)->peerSpareIsFull);
    }

    void receiveThroughSpare(CopyBatch& batch, Bytes destination) const {
        requireRoom(destination, inbox.slotBytes);
        copyInTurn(batch,
                   {destination.data(), windows->memoryOf(world.rank(), Side::Device) + inbox.spareSlot,
                    destination.size(), &peerFlags(Side::Device)->peerSpareIsFull, 0},
                   ownFlags(Side::Device)->ownSpareIsFull);
    }

    void copyInTurn(CopyBatch& batch, gpu::SignalledCopy copy, std::uint64_t& twin) const {
        copy.blocksDone = &ownFlags(Side::Device)->blocksDone;
        copy.announcedBy = copy.twin = &twin;
        batch.add(copy);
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
        : MailboxTransport(
              ranks, {.slots = MailboxChannel::kRingSlots, .withSpareSlot = !ranks.ranksAreThreads()}) {}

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
