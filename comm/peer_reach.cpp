#include "comm/peer_reach.hpp"

#include <fmt/format.h>

#include <algorithm>

namespace lockstep {

PeerReach::PeerReach(const Communicator& world, bool usesGpu) : world_(world) {
    const std::vector<gpu::Uuid> gpus = world.gather(usesGpu ? gpu::selectedUuid() : gpu::Uuid{});
    std::vector<gpu::Reach> fromHere;
    for (int rank = 0; usesGpu && rank < world.size(); ++rank) {
        const bool sameNode = world.nodeOf(rank) == world.nodeOf(world.rank());
        fromHere.push_back(sameNode ? gpu::reachOf(gpus[rank]) : gpu::Reach::Hidden);
    }
    gpuReach_ = world.gatherVectors(fromHere);
}

std::string PeerReach::obstacleBetween(Place first, Place second) const {
    const std::string ranks = fmt::format("ranks {} and {}", first.rank, second.rank);
    if (world_.nodeOf(first.rank) != world_.nodeOf(second.rank)) {
        return ranks + " are on different nodes";
    }
    if (first.side != second.side) {
        return "of " + ranks + ", one has its buffers on the host and one on a GPU";
    }
    if (first.side == Side::Host) {
        return {};
    }
    const std::array bothWays{gpuReach_[first.rank][second.rank], gpuReach_[second.rank][first.rank]};
    if (std::ranges::count(bothWays, gpu::Reach::Hidden) > 0) {
        return ranks +
               " cannot see each other's GPU. Under Slurm, ask for --gpus-per-node instead of "
               "--gpus-per-task, or "
               "add --gpu-bind=none; elsewhere give all ranks of a node the same CUDA_VISIBLE_DEVICES";
    }
    if (std::ranges::count(bothWays, gpu::Reach::NoPeerAccess) > 0) {
        return "the GPUs of " + ranks + " have no peer access to each other; see nvidia-smi topo -p2p w";
    }
    return {};
}

}  // namespace lockstep
