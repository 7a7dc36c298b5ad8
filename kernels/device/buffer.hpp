#pragma once

#include <algorithm>
#include <cstddef>
#include <memory>
#include <new>
#include <optional>
#include <span>
#include <type_traits>
#include <utility>
#include <vector>

#include "kernels/device/runtime.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

/// `Pinned` is host memory that the GPU can copy to and from asynchronously.
enum class Memory { Host, Pinned, Device };

constexpr Memory memoryOn(Side side) {
    return side == Side::Device ? Memory::Device : Memory::Host;
}

/// The sole owner of an array in one memory. It never copies unasked.
template <class T>
class Buffer {
    static_assert(std::is_trivially_copyable_v<T>);

public:
    Buffer() = default;

    /// An array whose contents are undefined.
    Buffer(Memory memory, std::size_t size) : size_(size) {
        const std::size_t bytes = size * sizeof(T);
        if (size == 0) {
            return;
        }
        switch (memory) {
            case Memory::Host:
                storage_ = {::operator new(bytes, kHostAlignment), freeHost};
                break;
            case Memory::Pinned:
                storage_ = {gpu::allocatePinned(bytes), gpu::freePinned};
                break;
            case Memory::Device:
                storage_ = {gpu::allocateDevice(bytes), gpu::freeDevice};
                break;
        }
    }

    /// An array of zeros on the side of `stream`, ready on return.
    Buffer(const Stream& stream, std::size_t size) : Buffer(memoryOn(stream.side()), size) {
        stream.clear(data(), size);
        stream.synchronize();
    }

    /// A copy of `values` on the side of `stream`, ready on return.
    Buffer(const Stream& stream, const std::vector<T>& values)
        : Buffer(memoryOn(stream.side()), values.size()) {
        stream.copy(data(), values.data(), values.size());
        stream.synchronize();
    }

    [[nodiscard]] T* data() const { return static_cast<T*>(storage_.get()); }
    [[nodiscard]] std::size_t size() const { return storage_ ? size_ : 0; }
    [[nodiscard]] std::span<T> span() const { return {data(), size()}; }

    /// Makes room for `size` elements on the side of `stream`, with some to spare. Growing loses the
    /// contents.
    void reserve(const Stream& stream, std::size_t size) {
        if (size > this->size()) {
            stream.synchronize();
            storage_.reset();  // First, so that the two never need memory at once.
            *this = {memoryOn(stream.side()), withSlack(size)};
        }
    }

    /// Like `reserve`, but keeps the contents and adds zeros. `stream` must be able to reach `memory`.
    void grow(Memory memory, std::size_t size, const Stream& stream) {
        if (size > this->size()) {
            Buffer larger(memory, withSlack(size));
            stream.clear(larger.data(), larger.size());
            stream.copy(larger.data(), data(), this->size());
            stream.synchronize();
            *this = std::move(larger);
        }
    }

    /// The first `count` elements, or all, once `stream` has done its work so far.
    [[nodiscard]] std::vector<T> fetch(const Stream& stream, std::optional<std::size_t> count = {}) const {
        std::vector<T> values(count.value_or(size()));
        stream.copy(values.data(), data(), values.size());
        stream.synchronize();
        return values;
    }

private:
    static constexpr std::align_val_t kHostAlignment{64};
    static constexpr std::size_t kMostSlack = std::size_t{1} << 24U;
    static std::size_t withSlack(std::size_t size) { return size + std::min(size / 8, kMostSlack); }
    static void freeHost(void* memory) { ::operator delete(memory, kHostAlignment); }

    std::unique_ptr<void, void (*)(void*)> storage_{nullptr, freeHost};
    std::size_t size_ = 0;
};

}  // namespace lockstep
