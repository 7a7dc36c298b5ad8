#pragma once

#include "kernels/device/buffer.hpp"

namespace lockstep {

enum class HostCopy {
    Latest,   ///< Of the step that the host waits for.
    SetAside  ///< Of an earlier one.
};

/// A few values that kernels write and the host reads. Several such can be copied for the price of one wait.
template <class T>
class BufferWithHostCopy : public Buffer<T> {
public:
    /// Zeros on the side of `stream`.
    BufferWithHostCopy(const Stream& stream, std::size_t size)
        : Buffer<T>(stream, size), copies_(stream.onDevice() ? Memory::Pinned : Memory::Host, 2 * size) {}

    /// Queues a copy, which `onHost` has once `stream` has done its work so far.
    void copyToHost(const Stream& stream, HostCopy copy) {
        stream.copy(spanOf(copy).data(), this->data(), this->size());
    }
    [[nodiscard]] std::span<const T> onHost(HostCopy copy) const { return spanOf(copy); }

private:
    [[nodiscard]] std::span<T> spanOf(HostCopy copy) const {
        return copies_.span().subspan(static_cast<std::size_t>(copy) * this->size(), this->size());
    }

    Buffer<T> copies_;
};

}  // namespace lockstep
