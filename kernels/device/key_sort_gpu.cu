#include <cub/device/device_radix_sort.cuh>

#include "kernels/device/key_sort.hpp"

namespace lockstep {

void KeySort::sortOnGpu(const Stream& stream, int count, int keyBits) {
    const auto radixSort = [&](void* scratch, std::size_t bytes) {
        cub::DeviceRadixSort::SortPairs(scratch, bytes, keys_.data(), sortedKeys_.data(), indices_.data(),
                                        order_.data(), count, 0, keyBits, stream.handle());
        gpu::checkLaunch();
        return bytes;
    };
    const std::size_t needed = radixSort(nullptr, 0);
    if (needed > scratch_.size()) {
        scratch_ = Buffer<std::byte>(Memory::Device, needed);
    }
    radixSort(scratch_.data(), scratch_.size());
}

}  // namespace lockstep
