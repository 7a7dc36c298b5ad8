#include "kernels/device/graph.hpp"

namespace lockstep {
namespace {

/// In the graph that this thread is capturing: the end of the latest `captureInOrder`.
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

void Graph::captureInOrder(const Stream& stream, const std::function<void()>& queue) {
    stream.wait(*lastInOrder);
    queue();
    lastInOrder->record(stream);
}

}  // namespace lockstep
