#pragma once

#include <functional>
#include <vector>

#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {

/// Collects the copies of several messages on one stream, so that one kernel makes them all.
class CopyBatch {
public:
    explicit CopyBatch(const Stream& stream) : stream_(stream) {}

    /// `onQueued`, if set, is called once the copy is in the stream. A host stream ignores the copy's flags.
    /// Either all copies of a batch have a `twin`, or none.
    void add(const gpu::SignalledCopy& copy, std::function<void()> onQueued = {});
    /// Queues what has been added since the last call.
    void queue();

private:
    const Stream& stream_;
    std::vector<gpu::SignalledCopy> copies_;
    std::vector<std::function<void()>> onQueued_;
};

}  // namespace lockstep
