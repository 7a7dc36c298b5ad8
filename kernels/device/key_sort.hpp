#pragma once

#include <cstddef>
#include <cstdint>

#include "kernels/core/arithmetic.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// A stable sort of the indices 0, 1, 2... by a key each, on either side.
class KeySort {
public:
    /// Makes room for `count` items. No other call allocates.
    void reserve(const Stream& stream, int count);

    /// Where the caller writes the keys before `sort`.
    [[nodiscard]] std::uint32_t* keys() const { return keys_.data(); }

    /// Sorts the first `count` items, whose keys are at most `highestKey`.
    void sort(const Stream& stream, int count, std::uint32_t highestKey);

    /// The index of the item that comes at each place.
    [[nodiscard]] const int* order() const { return order_.data(); }
    /// Writes, for each key below `starts.size()`, the place at which its items begin.
    void findStarts(const Stream& stream, std::span<int> starts) const;

private:
    /// Returns the scratch bytes needed; with no `scratch` it does only that.
    std::size_t sortOnGpu(const Stream& stream, int count, int keyBits, std::span<std::byte> scratch) const;

    int count_ = 0;
    Buffer<std::uint32_t> keys_, sortedKeys_;
    Buffer<int> indices_, order_;
    Buffer<std::byte> scratch_;
};

/// One item a key.
struct FindKeyStarts {
    const std::uint32_t* sortedKeys;
    int count;
    int* starts;

    LOCKSTEP_HD void operator()(int key) const {
        starts[key] =
            firstAtLeast(key, count, [this](int place) { return static_cast<int>(sortedKeys[place]); });
    }
};

}  // namespace lockstep
