#include "kernels/device/graph.hpp"

namespace lockstep {

void Graph::record(const Stream& stream, const std::function<void()>& queue) {
    gpu::beginRecording(stream.handle());
    try {
        queue();
    } catch (...) {
        gpu::abandonRecording(stream.handle());
        throw;
    }
    handle_.reset(gpu::endRecording(stream.handle(), handle_.release()));
}

}  // namespace lockstep
