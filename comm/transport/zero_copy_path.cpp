#include "comm/transport/zero_copy_path.hpp"

#include "comm/transport/transport.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {

void ZeroCopyPath::offer(Bytes buffer, const Stream& stream) {
    buffer_ = buffer;
    bufferFree_.record(stream);
    ++offered_;
}

bool ZeroCopyPath::tryToStore(ConstBytes message, const Stream& stream) {
    if (++tried_ != offered_) {
        return false;
    }
    const Bytes room = roomFor(message, buffer_);
    stream.wait(bufferFree_);
    if (stream.onDevice()) {
        gpu::queueCopy({room.data(), message.data(), room.size()}, stream);
    } else {
        stream.copy(room.data(), message.data(), room.size());
    }
    messageStored_.record(stream);
    taken_ = tried_;
    return true;
}

}  // namespace lockstep
