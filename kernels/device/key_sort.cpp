#include "kernels/device/key_sort.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "kernels/device/launch.hpp"

namespace lockstep {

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
        const auto keyOf = [keys = keys_.data()](int index) { return keys[index]; };
        int* order = order_.data();
        std::copy_n(indices_.data(), count, order);
        std::stable_sort(order, order + count, [&](int a, int b) { return keyOf(a) < keyOf(b); });
        std::transform(order, order + count, sortedKeys_.data(), keyOf);
    } else if constexpr (kWithCuda) {
        sortOnGpu(stream, count, static_cast<int>(std::bit_width(highestKey)), scratch_.span());
    }
}

void KeySort::findStarts(const Stream& stream, std::span<int> starts) const {
    launch(stream, static_cast<int>(starts.size()), FindKeyStarts{sortedKeys_.data(), count_, starts.data()});
}

}  // namespace lockstep
