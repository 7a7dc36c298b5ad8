#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/device/buffer.hpp"

namespace lockstep {

/// A stable sort of the indices 0, 1, 2... by a key each, on either side.
class KeySort {
public:
    KeySort(const Stream& stream, int capacity);

    /// Where the caller writes the keys before `sort`.
    [[nodiscard]] std::uint32_t* keys() const { return keys_.data(); }

    /// Sorts the first `count` items, whose keys are below `keyLimit`.
    void sort(const Stream& stream, int count, std::uint32_t keyLimit);

    [[nodiscard]] const std::uint32_t* sortedKeys() const { return sortedKeys_.data(); }
    /// The index of the item that comes at each place.
    [[nodiscard]] const int* order() const { return order_.data(); }

private:
    void sortOnGpu(const Stream& stream, int count, int keyBits);

    Buffer<std::uint32_t> keys_, sortedKeys_;
    Buffer<int> indices_, order_;
    Buffer<std::byte> scratch_;
};

}  // namespace lockstep
