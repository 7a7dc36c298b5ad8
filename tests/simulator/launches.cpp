#include "tests/simulator/launches.hpp"

#include <map>
#include <mutex>
#include <utility>

#include "tests/simulator/blocks.hpp"
#include "tests/simulator/node.hpp"
#include "tests/simulator/streams.hpp"

namespace simulator {
namespace {

constexpr int kSharedBytesUnasked = 48 << 10;
constexpr unsigned kMostBlocksAlongYOrZ = 65535;

std::mutex mutex;

/// The dynamic shared memory that `kernel` may take on the selected GPU.
int& sharedLimitOf(const void* kernel) {
    static std::map<std::pair<int, const void*>, int> limits;
    return limits.try_emplace({selectedGpu(), kernel}, kSharedBytesUnasked).first->second;
}

}  // namespace

cudaError_t launch(const cudaLaunchConfig_t& shape, const void* kernel,
                   const std::function<void(int gpu)>& run) {
    const dim3 grid = shape.gridDim;
    require(gpuOf(shape.stream) == selectedGpu(), "a kernel was launched into a stream of another GPU");
    require(grid.x * grid.y * grid.z > 0 && std::max(grid.y, grid.z) <= kMostBlocksAlongYOrZ &&
                shape.blockDim.x > 0 && shape.blockDim.x <= kMostThreads,
            "a launch has an impossible shape");
    require(shape.blockDim.y * shape.blockDim.z == 1, "only blocks of one dimension can be simulated");
    const std::scoped_lock lock(mutex);
    require(std::cmp_less_equal(shape.dynamicSmemBytes, sharedLimitOf(kernel)),
            "a launch takes more shared memory than its kernel may on this GPU");
    enqueue(shape.stream, [run, gpu = selectedGpu()] {
        run(gpu);
        return true;
    });
    return cudaSuccess;
}

}  // namespace simulator

using namespace simulator;

cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*kernel*/) {
    *attributes = {};
    return cudaSuccess;
}

cudaError_t cudaFuncSetAttribute(const void* kernel, cudaFuncAttribute attribute, int value) {
    if (attribute == cudaFuncAttributeMaxDynamicSharedMemorySize) {
        require(value <= model().sharedBytesPerBlock, "a kernel asked for more shared memory than there is");
        const std::scoped_lock lock(mutex);
        sharedLimitOf(kernel) = value;
    }
    return cudaSuccess;
}
