#include "comm/transport/peer_reach.hpp"

#include <fmt/format.h>

namespace lockstep {

std::string whyCopyIsNotDirect(int first, int second) {
    return fmt::format(
        "the GPUs of ranks {} and {} have no peer access to each other, so CUDA would copy through the host. "
        "Use -comm staged, or see nvidia-smi topo -p2p w",
        first, second);
}

PeerReach::PeerReach(const Communicator& world, bool usesGpu) {
    nodes_.reserve(world.size());
    for (int rank = 0; rank < world.size(); ++rank) {
        nodes_.push_back(world.nodeOf(rank));
    }
    const std::vector<gpu::Uuid> gpus = world.allGather(usesGpu ? gpu::selectedUuid() : gpu::Uuid{});
    std::vector<gpu::Reach> fromHere;
    for (int rank = 0; usesGpu && rank < world.size(); ++rank) {
        const bool sameNode = world.nodeOf(rank) == world.nodeOf(world.rank());
        fromHere.push_back(sameNode ? gpu::reachOf(gpus[rank]) : gpu::Reach::Hidden);
    }
    gpuReach_ = world.allGatherVectors(fromHere);
}

gpu::Reach PeerReach::betweenGpus(int first, int second) const {
    const gpu::Reach there = gpuReach_[first][second];
    const gpu::Reach back = gpuReach_[second][first];
    return there == gpu::Reach::Reachable || back == gpu::Reach::Hidden ? back : there;
}

std::string PeerReach::obstacleBetween(Place first, Place second) const {
    const std::string ranks = fmt::format("ranks {} and {}", first.rank, second.rank);
    if (nodes_[first.rank] != nodes_[second.rank]) {
        return ranks + " are on different nodes";
    }
    if (first.side != second.side) {
        return "of " + ranks + ", one has its buffers on the host and one on a GPU";
    }
    if (first.side == Side::Host) {
        return {};
    }
    const gpu::Reach reach = betweenGpus(first.rank, second.rank);
    if (reach == gpu::Reach::Hidden) {
        return fmt::format("{} cannot see each other's GPU. {}", ranks, kHowToUnhideGpus);
    }
    if (reach == gpu::Reach::NoPeerAccess) {
        return "the GPUs of " + ranks + " have no peer access to each other; see nvidia-smi topo -p2p w";
    }
    return {};
}

std::string PeerReach::obstacleToDirectCopies() const {
    for (int second = 1; second < std::ssize(gpuReach_); ++second) {
        for (int first = 0; first < second; ++first) {
            const bool bothUseGpus = !gpuReach_[first].empty() && !gpuReach_[second].empty();
            if (bothUseGpus && betweenGpus(first, second) != gpu::Reach::Reachable) {
                return whyCopyIsNotDirect(first, second);
            }
        }
    }
    return {};
}

}  // namespace lockstep
