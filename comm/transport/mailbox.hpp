// What the one-sided transports share. Each rank opens a window of its memory with a mailbox for each of its
// channels. A sender puts a message into the receiver's mailbox, and the receiver copies it out.
#pragma once

#include <cstdint>
#include <exception>

#include "comm/transport/transport.hpp"

namespace lockstep {

/// A count that the peer raises in this rank's window, on a cache line of its own. It starts at zero.
struct alignas(128) MailboxFlag {
    std::uint64_t count;
    std::uint64_t awaited;  ///< The count that this rank's GPU waits for. The watchdog reads it.
};

struct MailboxFlags {
    MailboxFlag arrived;  ///< Messages that the peer has put here.
    MailboxFlag taken;    ///< Messages from this rank that the peer has copied out.
    // Graphs send through one spare slot. These are 1 while it holds a message, and otherwise 0.
    std::uint64_t ownSpareIsFull, peerSpareIsFull;
    unsigned blocksDone;  ///< Scratch for this rank's kernels.
};

/// Where a mailbox lies in its owner's window, in bytes. Both windows begin with the flags of their channels,
/// in the order of their connection.
struct Mailbox {
    std::size_t flags = 0;
    std::size_t firstSlot = 0;
    std::size_t slotBytes = 0;
    std::size_t spareSlot = 0, sendSlot = 0;
};

struct MailboxShape {
    int slots = 1;               ///< Messages use them round robin.
    bool withSpareSlot = false;  ///< One more on a GPU, outside that round.
    bool withSendSlot = false;   ///< Room for one outgoing message too.
};

struct WindowSizes {
    std::size_t host = 0, device = 0;
};

/// A rank's windows on the host and on the device. The destructor may be collective.
class Windows {
public:
    virtual ~Windows() = default;

    /// Null if this rank cannot address that window.
    [[nodiscard]] virtual std::byte* memoryOf(int rank, Side side) const = 0;
    /// Called on all ranks before any destroys its windows.
    virtual void unmapPeers() {}
};

/// One end of a channel, as the other ranks learn of it.
struct ChannelEnd {
    int peer = 0;
    int tag = 0;
    Side side = Side::Host;
    std::size_t slotBytes = 0;
};

/// Finds the other end of `rank`'s `end`, and returns its index in the peer's list. Throws a
/// `CollectiveError` if there is none.
std::size_t otherEndOf(const std::vector<std::vector<ChannelEnd>>& ends, int rank, const ChannelEnd& end);

class MailboxChannel : public Channel {
public:
    /// The slots of a ring mailbox, which let a sender run ahead of its receiver. See `takenBefore`.
    static constexpr int kRingSlots = 4;

    void reserve(std::size_t sendBytes, std::size_t receiveBytes) final;

protected:
    MailboxChannel(const Communicator& ranks, int peerRank, int tag, const Stream& ownStream)
        : world(ranks), stream(ownStream), peer(peerRank), tag_(tag) {}

    /// Flow control for a ring: how many messages the peer must have copied out before number `message`,
    /// counted from 1, may be put. It is 0 where an earlier wait has already freed the slot, so the sender
    /// waits once in three messages. That wait ends at the latest when the peer starts to receive the
    /// previous message, so it is no stricter than a rendezvous protocol.
    static constexpr std::uint64_t takenBefore(std::uint64_t message) {
        return message > kRingSlots && message % (kRingSlots - 1) == 2 ? message - 2 : 0;
    }

    /// The offset of the slot of `mailbox` for message `number`. Throws if `message` does not fit.
    [[nodiscard]] std::size_t slotFor(const Mailbox& mailbox, std::uint64_t number, ConstBytes message) const;

    const Communicator& world;
    const Stream& stream;
    const int peer;

    // Set by each commit that moves this channel.
    const Windows* windows = nullptr;
    Mailbox inbox, outbox;                 ///< In this rank's window and in the peer's.
    std::uint64_t sent = 0, received = 0;  ///< Empty and zero-copy messages are not counted.

private:
    friend class MailboxTransport;

    [[nodiscard]] bool needsRoom() const { return windows == nullptr || reserved_ > inbox.slotBytes; }

    int tag_;
    int slots_ = 1;
    std::size_t reserved_ = 0;
};

/// Lays out the mailboxes. A commit opens further windows for the channels that are new or have outgrown
/// theirs, and leaves the others alone. It replaces them all by one set only when there are many, or much of
/// them is abandoned.
class MailboxTransport : public Transport {
public:
    MailboxTransport(const MailboxTransport&) = delete;
    MailboxTransport& operator=(const MailboxTransport&) = delete;
    ~MailboxTransport() override;

    std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) final;
    void commit() final;

protected:
    MailboxTransport(const Communicator& ranks, MailboxShape shape) : world(ranks), shape_(shape) {}

    virtual std::unique_ptr<MailboxChannel> makeChannel(int peer, int tag, const Stream& stream) = 0;
    /// Opens windows of each rank's `sizes` for this rank's `ends`, with any flags that it uses at zero.
    /// Collective.
    virtual std::shared_ptr<Windows> openWindows(const std::vector<WindowSizes>& sizes,
                                                 const std::vector<ChannelEnd>& ends) = 0;

    const Communicator& world;

private:
    /// The channels of which either end needs room. Collective.
    [[nodiscard]] std::vector<MailboxChannel*> channelsToMove() const;
    void openWindowsFor(const std::vector<MailboxChannel*>& channels);
    void closeWindows();

    MailboxShape shape_;
    std::vector<MailboxChannel*> channels_;
    std::vector<std::shared_ptr<Windows>> windows_;  ///< Of as many commits on every rank.
    std::size_t abandonedBytes_ = 0;                 ///< Of one slot of each mailbox that a channel has left.
    bool usesGpu_ = false;
    int exceptionsAtStart_ = std::uncaught_exceptions();
};

}  // namespace lockstep
