#include "comm/transport/copy_batch.hpp"

#include <utility>

#include "kernels/device/graph.hpp"

namespace lockstep {

void CopyBatch::add(const gpu::SignalledCopy& copy, std::function<void()> onQueued) {
    if (stream_.onDevice()) {
        copies_.push_back(copy);
        onQueued_.push_back(std::move(onQueued));
        return;
    }
    stream_.copy(copy.to, copy.from, copy.bytes);
    if (onQueued) {
        onQueued();
    }
}

void CopyBatch::queue() {
    if (!copies_.empty() && copies_.front().twin != nullptr) {
        Graph::captureInOrder(stream_, [&] { gpu::queueCopiesInTurn(copies_, stream_); });
    } else if (!copies_.empty()) {
        gpu::queueCopies(copies_, stream_);
    }
    for (const std::function<void()>& action : onQueued_) {
        if (action) {
            action();
        }
    }
    copies_.clear();
    onQueued_.clear();
}

}  // namespace lockstep
