// Checks a launch against what the GPU allows, and queues it.
#pragma once

#include <cuda_runtime_api.h>

#include <functional>

namespace simulator {

cudaError_t launch(const cudaLaunchConfig_t& shape, const void* kernel,
                   const std::function<void(int gpu)>& run);

}  // namespace simulator
