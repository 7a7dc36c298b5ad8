#pragma once

#include <atomic>
#include <cstdint>

#include "comm/ranks/communicator.hpp"
#include "comm/transport/copy_batch.hpp"

namespace lockstep {

/// Lets a thread store a message straight into the receive buffer, bypassing the mailbox, if the receive has
/// already started. That saves the receiver a kernel launch, which is costly because all threads contend for
/// one CUDA context's lock. It serves one direction of a channel. The sender chooses the path, without
/// waiting.
class ZeroCopyPath {
public:
    /// Publishes the receive buffer. The receiver calls it at the start of each message.
    void offer(Bytes buffer, const Stream& stream);
    /// Whether the sender stored into the latest buffer. Final once the message has arrived by either path.
    [[nodiscard]] bool wasTaken() const { return taken_ == offered_; }
    /// Makes the receiver's stream wait for the store. Call it only if `wasTaken`.
    void awaitMessage(const Stream& stream, CopyBatch& batch) const;

    /// Whether the receiver has offered a buffer for the sender's next message.
    [[nodiscard]] bool isOffered() const { return offered_ > tried_; }
    /// Adds the store to `batch`, or returns false if no buffer is offered yet. The sender calls it for each
    /// message.
    [[nodiscard]] bool tryToStore(ConstBytes message, const Stream& stream, CopyBatch& batch);

private:
    /// The numbers of the latest messages, counted from 1.
    std::atomic<std::uint64_t> offered_ = 0, taken_ = 0;
    std::uint64_t tried_ = 0;
    Bytes buffer_;
    int senderGpu_ = 0;
    Event bufferFree_, messageStored_;
};

}  // namespace lockstep
