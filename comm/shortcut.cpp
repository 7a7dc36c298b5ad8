#include "comm/shortcut.hpp"

#include "comm/gpu_sharing.hpp"
#include "comm/transport.hpp"

namespace lockstep {

void Shortcut::offer(Bytes buffer, const Stream& stream) {
    buffer_ = buffer;
    bufferFree_.record(stream);
    ++offered_;
}

bool Shortcut::tryToStore(ConstBytes message, const Stream& stream) {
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
