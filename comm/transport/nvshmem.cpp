#include "comm/transport/nvshmem.hpp"

#include <algorithm>

#include "comm/transport/mailbox.hpp"
#include "comm/transport/nvshmem_library.hpp"

namespace lockstep {
namespace {

/// An allocation of the same size on every rank. A local address names the same place on any of them.
class SymmetricWindow final : public Windows {
public:
    /// Collective.
    SymmetricWindow(const Communicator& world, const NvshmemLibrary& library, std::size_t bytes)
        : library_(library), memory_(static_cast<std::byte*>(library.allocate(bytes)), library.release) {
        world.collectively([&] {
            if (!memory_) {
                throw Error(ExitCode::Unavailable, "NVSHMEM's heap is full; raise NVSHMEM_SYMMETRIC_SIZE");
            }
            const Stream stream(Side::Device);
            stream.clear(memory_.get(), bytes);
            stream.synchronize();
        });
    }

    [[nodiscard]] std::byte* memoryOf(int rank, Side /*side*/) const override {
        return static_cast<std::byte*>(library_.addressOn(memory_.get(), rank));
    }

private:
    const NvshmemLibrary& library_;
    std::unique_ptr<std::byte, decltype(NvshmemLibrary::release)> memory_;
};

/// The protocol of `peer`, with NVSHMEM's calls. The host waits for nothing.
class NvshmemChannel final : public MailboxChannel {
public:
    NvshmemChannel(const Communicator& ranks, const NvshmemLibrary& library, int peerRank, int tag,
                   const Stream& ownStream)
        : MailboxChannel(ranks, peerRank, tag, ownStream), library_(library) {}

    void startSend(ConstBytes bytes) override {
        if (bytes.empty()) {
            return;
        }
        ++sent;
        if (takenBefore(sent) > 0) {
            library_.waitForSignal(&flagsOf(inbox)->taken.count, NVSHMEM_CMP_GE, takenBefore(sent),
                                   stream.handle());
        }
        std::byte* slot = heap() + slotFor(outbox, sent, bytes);
        keepSignalsInOrder();
        library_.putWithSignal(slot, readableByPut(bytes), bytes.size(), &flagsOf(outbox)->arrived.count,
                               sent, NVSHMEM_SIGNAL_SET, peer, stream.handle());
    }

    void finishSend() override {}

    void startReceive(Bytes bytes) override { destination_ = bytes; }

    void finishReceive() override {
        if (destination_.empty()) {
            return;
        }
        ++received;
        library_.waitForSignal(&flagsOf(inbox)->arrived.count, NVSHMEM_CMP_GE, received, stream.handle());
        stream.copy(destination_.data(), heap() + slotFor(inbox, received, destination_),
                    destination_.size());
        keepSignalsInOrder();
        library_.signal(&flagsOf(outbox)->taken.count, received, NVSHMEM_SIGNAL_SET, peer, stream.handle());
        destination_ = {};
    }

private:
    [[nodiscard]] std::byte* heap() const { return windows->memoryOf(world.rank(), Side::Device); }

    [[nodiscard]] MailboxFlags* flagsOf(const Mailbox& mailbox) const {
        return reinterpret_cast<MailboxFlags*>(heap() + mailbox.flags);
    }

    [[nodiscard]] bool crossesNetwork() const { return windows->memoryOf(peer, Side::Device) == nullptr; }

    /// Waits for earlier puts to arrive. A signal is ordered only after its own put, and over a network it
    /// may overtake earlier ones.
    void keepSignalsInOrder() const {
        if (crossesNetwork()) {
            library_.awaitDelivery(stream.handle());
        }
    }

    /// The source address for a put. A network card reads only from the symmetric heap, so a message to
    /// another node is copied there first.
    [[nodiscard]] const std::byte* readableByPut(ConstBytes bytes) const {
        if (!crossesNetwork()) {
            return bytes.data();
        }
        stream.copy(heap() + inbox.sendSlot, bytes.data(), bytes.size());
        return heap() + inbox.sendSlot;
    }

    const NvshmemLibrary& library_;
    Bytes destination_;
};

class NvshmemTransport final : public MailboxTransport {
public:
    explicit NvshmemTransport(const Communicator& ranks)
        : MailboxTransport(ranks, {.slots = MailboxChannel::kRingSlots, .withSendSlot = true}),
          library_(NvshmemLibrary::startedOn(ranks)) {}

protected:
    std::unique_ptr<MailboxChannel> makeChannel(int peer, int tag, const Stream& stream) override {
        return std::make_unique<NvshmemChannel>(world, library_, peer, tag, stream);
    }

    std::shared_ptr<Windows> openWindows(const std::vector<WindowSizes>& sizes,
                                         const std::vector<ChannelEnd>& ends) override {
        if (world.onAnyRank(std::ranges::count(ends, Side::Host, &ChannelEnd::side) > 0)) {
            throw CollectiveError(ExitCode::Unavailable, "nvshmem moves only buffers that are on a GPU");
        }
        return std::make_shared<SymmetricWindow>(world, library_,
                                                 std::ranges::max(sizes, {}, &WindowSizes::device).device);
    }

private:
    const NvshmemLibrary& library_;
};

}  // namespace

std::unique_ptr<Transport> makeNvshmemTransport(const Communicator& world) {
    return std::make_unique<NvshmemTransport>(world);
}

}  // namespace lockstep
