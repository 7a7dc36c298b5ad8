#include "kernels/device/key_sort.hpp"

#include <algorithm>
#include <bit>
#include <numeric>
#include <vector>

#include "kernels/core/host_device.hpp"

namespace lockstep {
namespace {

std::vector<int> firstIndices(int count) {
    std::vector<int> indices(count);
    std::iota(indices.begin(), indices.end(), 0);
    return indices;
}

}  // namespace

KeySort::KeySort(const Stream& stream, int capacity)
    : keys_(stream, capacity),
      sortedKeys_(stream, capacity),
      indices_(stream, firstIndices(capacity)),
      order_(stream, capacity) {}

void KeySort::sort(const Stream& stream, int count, std::uint32_t keyLimit) {
    if (!stream.onDevice()) {
        const auto keyOf = [keys = keys_.data()](int index) { return keys[index]; };
        int* order = order_.data();
        std::copy_n(indices_.data(), count, order);
        std::stable_sort(order, order + count, [&](int a, int b) { return keyOf(a) < keyOf(b); });
        std::transform(order, order + count, sortedKeys_.data(), keyOf);
    } else if constexpr (kWithCuda) {
        sortOnGpu(stream, count, static_cast<int>(std::bit_width(keyLimit)));
    }
}

}  // namespace lockstep
