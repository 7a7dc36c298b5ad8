#include "comm/transport/zero_copy_path.hpp"

#include "comm/transport/transport.hpp"

namespace lockstep {

void ZeroCopyPath::offer(Bytes buffer, const Stream& stream) {
    buffer_ = buffer;
    bufferFree_.record(stream);
    ++offered_;
}

void ZeroCopyPath::awaitMessage(const Stream& stream, CopyBatch& batch) const {
    stream.wait(messageStored_);
    // The next kernel may be one that starts early and then waits for its predecessors (see `launchKernel`).
    // CUDA does not define that for one on another GPU, so put an ordinary, empty kernel in between.
    if (stream.onDevice() && senderGpu_ != gpu::selectedDevice()) {
        batch.add({nullptr, nullptr, 0});
    }
}

bool ZeroCopyPath::tryToStore(ConstBytes message, const Stream& stream, CopyBatch& batch) {
    if (++tried_ != offered_) {
        return false;
    }
    const Bytes room = roomFor(message, buffer_);
    stream.wait(bufferFree_);
    if (stream.onDevice()) {
        senderGpu_ = gpu::selectedDevice();
    }
    batch.add({room.data(), message.data(), room.size()}, [this, &stream] {
        messageStored_.record(stream);
        taken_ = tried_;
    });
    return true;
}

}  // namespace lockstep
