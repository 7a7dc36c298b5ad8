#pragma once

#include <functional>
#include <map>
#include <memory>

#include "kernels/device/stream.hpp"

namespace lockstep {

/// GPU work that is captured once and queued again and again with one call: a CUDA graph. It holds
/// each kernel's arguments by value.
class Graph {
public:
    /// For each stream, the place at which it called `extendOrder` last.
    using Order = std::map<const Stream*, Event>;

    /// Captures, and does not run, what `queue` puts on `stream` and on the streams that wait for it, in any
    /// thread. `stream` must in the end wait for all of those. Nothing may be allocated or synchronised
    /// meanwhile. Capturing the same work again with other arguments costs little.
    void capture(const Stream& stream, const std::function<void()>& queue);

    // Within this thread's `capture`, these order chosen work across streams. CUDA cannot see what a wait for
    // a flag depends on, and may otherwise run it ahead of a message that the other rank needs first.
    /// Puts the stream's further work after all that the order holds.
    static void followOrder(const Stream& stream);
    /// Adds the stream's work so far to the order.
    static void extendOrder(const Stream& stream);

    void launch(const Stream& stream) const { gpu::launch(handle_.get(), stream.handle()); }

private:
    std::unique_ptr<CUgraphExec_st, void (*)(gpu::GraphHandle)> handle_{nullptr, gpu::destroyGraph};
    Order order_;
};

}  // namespace lockstep
