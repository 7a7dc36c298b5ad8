#pragma once

#include "comm/communicator.hpp"
#include "comm/gpu_sharing.hpp"

namespace lockstep {

/// Which ranks can store into each other's memory. The same on every rank.
class PeerReach {
public:
    struct Place {
        int rank;
        Side side;
    };

    /// Collective. A rank that `usesGpu` must have selected it.
    PeerReach(const Communicator& world, bool usesGpu);

    /// Why `peer` cannot join the two, and what to do about it; empty if it can.
    [[nodiscard]] std::string obstacleBetween(Place first, Place second) const;

private:
    const Communicator& world_;
    std::vector<std::vector<gpu::Reach>> gpuReach_;  ///< From each rank that uses a GPU, to every rank.
};

}  // namespace lockstep
