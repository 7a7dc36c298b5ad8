#include "kernels/device/graph.hpp"

namespace lockstep {

void Graph::capture(const Stream& stream, const std::function<void()>& queue) {
    gpu::beginCapture(stream.handle());
    try {
        queue();
    } catch (...) {
        gpu::abandonCapture(stream.handle());
        throw;
    }
    handle_.reset(gpu::endCapture(stream.handle(), handle_.release()));
}

}  // namespace lockstep
