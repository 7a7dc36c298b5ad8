#include "kernels/device/graph.hpp"

namespace lockstep {
namespace {

/// In the graph that this thread is capturing: where `extendOrder` was called last.
thread_local Event* lastInOrder = nullptr;

}  // namespace

void Graph::capture(const Stream& stream, const std::function<void()>& queue) {
    gpu::beginCapture(stream.handle());
    try {
        lastInOrder = &lastInOrder_;
        lastInOrder_.record(stream);
        queue();
    } catch (...) {
        gpu::abandonCapture(stream.handle());
        throw;
    }
    handle_.reset(gpu::endCapture(stream.handle(), handle_.release()));
}

void Graph::followOrder(const Stream& stream) {
    stream.wait(*lastInOrder);
}

void Graph::extendOrder(const Stream& stream) {
    lastInOrder->record(stream);
}

}  // namespace lockstep
