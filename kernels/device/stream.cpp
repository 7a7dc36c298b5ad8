#include "kernels/device/stream.hpp"

#include <chrono>
#include <cstring>

namespace lockstep {

Stream::Stream(Side side, Priority priority)
    : handle_(side == Side::Device ? gpu::createStream(static_cast<int>(priority)) : nullptr,
              gpu::destroyStream) {}

void Stream::wait(const Event& event) const {
    if (!onDevice()) {
        event.synchronize();
    } else if (event.recordedOn_ != nullptr && event.recordedOn_ != handle()) {
        gpu::wait(handle(), event.handle_.get());
    }
}

void Stream::synchronize() const {
    if (onDevice()) {
        gpu::synchronize(handle());
    }
}

void Stream::copyBytes(void* to, const void* from, std::size_t bytes) const {
    if (bytes == 0) {
        return;
    }
    if (onDevice()) {
        gpu::copy(to, from, bytes, handle());
    } else {
        std::memcpy(to, from, bytes);
    }
}

void Stream::clearBytes(void* memory, std::size_t bytes) const {
    if (bytes == 0) {
        return;
    }
    if (onDevice()) {
        gpu::clear(memory, bytes, handle());
    } else {
        std::memset(memory, 0, bytes);
    }
}

void Event::record(const Stream& stream) {
    recordedOn_ = stream.handle();
    if (!stream.onDevice()) {
        hostNanoseconds_ =
            std::chrono::nanoseconds(std::chrono::steady_clock::now().time_since_epoch()).count();
        return;
    }
    if (!handle_) {
        handle_.reset(gpu::createEvent(use_ == Use::Timing));
    }
    gpu::record(handle_.get(), recordedOn_);
}

bool Event::hasHappened() const {
    return recordedOn_ == nullptr || gpu::hasHappened(handle_.get());
}

void Event::synchronize() const {
    if (recordedOn_ != nullptr) {
        gpu::synchronize(handle_.get());
    }
}

double Event::secondsSince(const Event& earlier) const {
    if (recordedOn_ == nullptr) {
        return static_cast<double>(hostNanoseconds_ - earlier.hostNanoseconds_) / 1e9;
    }
    return gpu::secondsBetween(earlier.handle_.get(), handle_.get());
}

}  // namespace lockstep
