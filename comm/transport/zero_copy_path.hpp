#pragma once

#include <atomic>
#include <cstdint>

#include "comm/ranks/communicator.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

/// Lets a thread store a message straight into a buffer that its peer has already given up, past the mailbox.
/// That saves the receiver's launch, and launches are dear where all threads queue for one context's lock.
/// It serves one direction of a channel. The sender decides, and never waits for an offer.
class ZeroCopyPath {
public:
    /// The receiver's start of each message.
    void offer(Bytes buffer, const Stream& stream);
    /// Whether the sender took the latest offer. Final once the message has arrived one way or the other.
    [[nodiscard]] bool wasTaken() const { return taken_ == offered_; }
    /// Holds the receiver's stream back until the message of an offer that was taken is there.
    void awaitMessage(const Stream& stream) const { stream.wait(messageStored_); }

    /// Whether the receiver has started the sender's next message.
    [[nodiscard]] bool isOffered() const { return offered_ > tried_; }
    /// The sender's start of each message. Returns false if it is not on offer yet.
    [[nodiscard]] bool tryToStore(ConstBytes message, const Stream& stream);

private:
    /// The numbers of the latest messages, counted from 1.
    std::atomic<std::uint64_t> offered_ = 0, taken_ = 0;
    std::uint64_t tried_ = 0;
    Bytes buffer_;
    Event bufferFree_, messageStored_;
};

}  // namespace lockstep
