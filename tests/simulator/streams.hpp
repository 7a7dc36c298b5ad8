// Streams, events and graphs, which put tasks in order.
#pragma once

#include <cuda_runtime_api.h>

#include "tests/simulator/tasks.hpp"

namespace simulator {

int gpuOf(cudaStream_t stream);
bool isCapturing(cudaStream_t stream);

/// Adds `work` to the stream, or to the graph that it captures.
void enqueue(cudaStream_t stream, Work work);

}  // namespace simulator
