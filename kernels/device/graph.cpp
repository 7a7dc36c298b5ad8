#include "kernels/device/graph.hpp"

#include <stdexcept>

namespace lockstep {
namespace {

/// In the graph that this thread is capturing: where `extendOrder` was called last.
thread_local Event* lastInOrder = nullptr;

Event& orderOfCapture() {
    if (lastInOrder == nullptr) {
        throw std::logic_error("this thread captures no graph");
    }
    return *lastInOrder;
}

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
    stream.wait(orderOfCapture());
}

void Graph::extendOrder(const Stream& stream) {
    orderOfCapture().record(stream);
}

}  // namespace lockstep
