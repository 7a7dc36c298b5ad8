#pragma once

#include <functional>
#include <vector>

#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {

/// What a rank knows of the order of a channel's messages. It matters only in a process's graph. The two ends
/// need not know the same.
enum class Cadence {
    Any,
    /// The ends take turns: each sends only after it has received the other's last message. So the mailbox is
    /// known to be empty, and nobody waits for it to be emptied.
    Dialogue
};

/// Collects the copies of several messages on one stream, so that one kernel makes them all.
class CopyBatch {
public:
    explicit CopyBatch(const Stream& stream) : stream_(stream) {}

    /// `onQueued`, if set, is called once the copy is in the stream. A host stream ignores the copy's flags.
    /// Either all copies of a batch have a `twin`, or none.
    void add(const gpu::SignalledCopy& copy, std::function<void()> onQueued = {});
    /// Queues what has been added since the last call.
    void queue(Cadence cadence = Cadence::Any);

private:
    void captureThroughSpares(Cadence cadence) const;

    const Stream& stream_;
    std::vector<gpu::SignalledCopy> copies_;
    std::vector<std::function<void()>> onQueued_;
};

}  // namespace lockstep
