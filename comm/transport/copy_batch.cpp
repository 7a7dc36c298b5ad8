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

void CopyBatch::queue(Cadence cadence) {
    if (!copies_.empty() && copies_.front().twin != nullptr) {
        captureThroughSpares(cadence);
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

/// A wait must not get ahead of an earlier copy that another rank is waiting for. In a dialogue, no rank
/// waits for the copy that empties a slot, so a send has no wait and may leave at once.
void CopyBatch::captureThroughSpares(Cadence cadence) const {
    const bool sends = copies_.front().value != 0;  // It marks the slot as full.
    const bool isDialogue = cadence == Cadence::Dialogue;
    if (sends && isDialogue) {
        gpu::queueCopies(copies_, stream_);
    } else {
        Graph::followOrder(stream_);
        gpu::queueCopiesInTurn(copies_, stream_);
    }
    if (sends || !isDialogue) {
        Graph::extendOrder(stream_);
    }
}

}  // namespace lockstep
