#include <cub/device/device_radix_sort.cuh>

#include "kernels/core/error.hpp"
#include "kernels/device/key_sort.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

std::size_t KeySort::sortOnGpu(const Stream& stream, int count, int keyBits,
                               std::span<std::byte> scratch) const {
    std::size_t bytes = scratch.size();
    const cudaError_t status =
        cub::DeviceRadixSort::SortPairs(scratch.data(), bytes, keys_.data(), sortedKeys_.data(),
                                        indices_.data(), order_.data(), count, 0, keyBits, stream.handle());
    gpu::checkLaunch();
    if (status != cudaSuccess) {
        throw Error(ExitCode::RunFailed,
                    std::string("the GPU failed to sort: ") + cudaGetErrorString(status));
    }
    return bytes;
}

template void launchOnGpu(const Stream&, int, const FindKeyStarts&);

}  // namespace lockstep
