#include "kernels/device/graph.hpp"

#include <stdexcept>

namespace lockstep {
namespace {

/// That of the graph which this thread is capturing.
thread_local Graph::Order* currentOrder = nullptr;

Graph::Order& orderOfCapture() {
    if (currentOrder == nullptr) {
        throw std::logic_error("this thread captures no graph");
    }
    return *currentOrder;
}

}  // namespace

void Graph::capture(const Stream& stream, const std::function<void()>& queue) {
    gpu::beginCapture(stream.handle());
    try {
        order_.clear();
        currentOrder = &order_;
        queue();
    } catch (...) {
        gpu::abandonCapture(stream.handle());
        throw;
    }
    handle_.reset(gpu::endCapture(stream.handle(), handle_.release()));
}

void Graph::followOrder(const Stream& stream) {
    for (const auto& [extended, event] : orderOfCapture()) {
        stream.wait(event);
    }
}

void Graph::extendOrder(const Stream& stream) {
    orderOfCapture()[&stream].record(stream);
}

}  // namespace lockstep
