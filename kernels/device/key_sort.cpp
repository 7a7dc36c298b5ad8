#include "kernels/device/key_sort.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

/// A radix sort, from the lowest digit to the highest.
void sortByDigits(std::span<const std::uint32_t> keys, std::uint32_t highestKey, int* order) {
    constexpr unsigned kDigitBits = 11;
    constexpr unsigned kDigits = 1U << kDigitBits;
    std::iota(order, order + keys.size(), 0);
    for (unsigned shift = 0; shift < static_cast<unsigned>(std::bit_width(highestKey)); shift += kDigitBits) {
        std::vector<int> starts(kDigits + 1);
        for (const std::uint32_t key : keys) {
            ++starts[(key >> shift) % kDigits + 1];
        }
        std::partial_sum(starts.begin(), starts.end(), starts.begin());
        for (const int index : std::vector(order, order + keys.size())) {
            order[starts[(keys[index] >> shift) % kDigits]++] = index;
        }
    }
}

}  // namespace

void KeySort::reserve(const Stream& stream, int count) {
    if (static_cast<std::size_t>(count) <= keys_.size()) {
        return;
    }
    keys_.reserve(stream, count);
    sortedKeys_.reserve(stream, count);
    order_.reserve(stream, count);
    std::vector<int> indices(keys_.size());
    std::iota(indices.begin(), indices.end(), 0);
    indices_ = Buffer(stream, indices);
    if constexpr (kWithCuda) {
        if (stream.onDevice()) {
            scratch_.reserve(stream, sortOnGpu(stream, static_cast<int>(indices.size()), 32, {}));
        }
    }
}

void KeySort::sort(const Stream& stream, int count, std::uint32_t highestKey) {
    count_ = count;
    if (count == 0) {
        return;
    }
    if (!stream.onDevice()) {
        sortByDigits({keys_.data(), static_cast<std::size_t>(count)}, highestKey, order_.data());
        std::transform(order_.data(), order_.data() + count, sortedKeys_.data(),
                       [keys = keys_.data()](int index) { return keys[index]; });
    } else if constexpr (kWithCuda) {
        sortOnGpu(stream, count, static_cast<int>(std::bit_width(highestKey)), scratch_.span());
    }
}

void KeySort::findStarts(const Stream& stream, std::span<int> starts) const {
    launch(stream, static_cast<int>(starts.size()), FindKeyStarts{sortedKeys_.data(), count_, starts.data()});
}

}  // namespace lockstep
