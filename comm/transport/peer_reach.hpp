#pragma once

#include "comm/ranks/communicator.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {

inline constexpr std::string_view kHowToUnhideGpus =
    "Under Slurm, ask for --gpus-per-node instead of --gpus-per-task, or add --gpu-bind=none; elsewhere give "
    "all ranks of a node the same CUDA_VISIBLE_DEVICES";

/// Why `direct` between threads is refused for two ranks whose GPUs have no peer access.
std::string whyCopyIsNotDirect(int first, int second);

/// Which ranks can store into each other's memory. The same on every rank.
class PeerReach {
public:
    struct Place {
        int rank;
        Side side;
    };

    /// Collective. A rank that `usesGpu` must have selected it.
    PeerReach(const Communicator& world, bool usesGpu);
    /// `nodes` is by rank. `gpuReach[a][b]` says whether the GPU of rank a can access that of rank b; the row
    /// is empty if a uses no GPU.
    PeerReach(std::vector<int> nodes, std::vector<std::vector<gpu::Reach>> gpuReach)
        : nodes_(std::move(nodes)), gpuReach_(std::move(gpuReach)) {}

    /// The worse of the two directions. Both ranks must use a GPU.
    [[nodiscard]] gpu::Reach betweenGpus(int first, int second) const;

    /// Why the two cannot map each other's memory, and what to do about it; empty if they can.
    [[nodiscard]] std::string obstacleBetween(Place first, Place second) const;

    /// The first two ranks between whose GPUs CUDA would copy through the host, as `whyCopyIsNotDirect` words
    /// it; empty if there are none. Ranks that use no GPU do not count.
    [[nodiscard]] std::string obstacleToDirectCopies() const;

private:
    std::vector<int> nodes_;
    std::vector<std::vector<gpu::Reach>> gpuReach_;
};

}  // namespace lockstep
