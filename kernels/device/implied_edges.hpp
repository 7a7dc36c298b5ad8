#pragma once

#include <cuda_runtime.h>

#include <algorithm>
#include <map>
#include <vector>

namespace lockstep::gpu {

/// Removes each edge of `graph` that two others imply. A side stream leaves one at every step, from its last
/// kernel to its next, and the driver then does not start that kernel early. Only the speed depends on this,
/// so it is left out for CUDA 12, whose calls differ.
inline void dropImpliedEdges([[maybe_unused]] cudaGraph_t graph) {
#if CUDART_VERSION >= 13000
    std::size_t count = 0;
    cudaGraphGetEdges(graph, nullptr, nullptr, nullptr, &count);
    std::vector<cudaGraphNode_t> from(count);
    std::vector<cudaGraphNode_t> to(count);
    std::vector<cudaGraphEdgeData> kinds(count);
    if (count == 0 || cudaGraphGetEdges(graph, from.data(), to.data(), kinds.data(), &count) != cudaSuccess) {
        return;
    }
    std::map<cudaGraphNode_t, std::vector<cudaGraphNode_t>> successors;
    for (std::size_t edge = 0; edge < count; ++edge) {
        successors[from[edge]].push_back(to[edge]);
    }
    std::size_t implied = 0;
    for (std::size_t edge = 0; edge < count; ++edge) {
        const auto leadsThere = [&](cudaGraphNode_t via) {
            return std::ranges::count(successors[via], to[edge]) > 0;
        };
        if (std::ranges::any_of(successors[from[edge]], leadsThere)) {
            from[implied] = from[edge];
            to[implied] = to[edge];
            kinds[implied++] = kinds[edge];
        }
    }
    if (implied > 0) {
        cudaGraphRemoveDependencies(graph, from.data(), to.data(), kinds.data(), implied);
    }
#endif
}

}  // namespace lockstep::gpu
