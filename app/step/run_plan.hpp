#pragma once

#include <string>
#include <vector>

#include "app/step/schedule.hpp"
#include "decomposition/rank_layout.hpp"
#include "kernels/atoms/atom_data.hpp"

namespace lockstep {

/// The decisions that hold for a whole run, the same on every rank.
struct RunPlan {
    RankLayout ranks;
    Placement placement;  ///< `mesh` is where the mesh is computed, on whichever rank.
    Grouping grouping;
    Schedule schedule;
    std::vector<std::string> notes;  ///< For the user, on what was decided and why.

    /// The placement as the particle rank sees it: a mesh rank's forces arrive beside the update.
    [[nodiscard]] Placement particlePlacement() const {
        Placement local = placement;
        if (ranks.meshRanks > 0) {
            local.mesh = placement.update;
        }
        return local;
    }

    /// Where the end of the link on `rank` has its buffers.
    [[nodiscard]] Side linkSide(int rank) const {
        return ranks.isMeshRank(rank) ? placement.mesh.value_or(Side::Host) : placement.update;
    }

    [[nodiscard]] bool usesGpu(int rank) const {
        return ranks.isMeshRank(rank) ? placement.mesh == Side::Device
                                      : particlePlacement().uses(Side::Device);
    }
};

}  // namespace lockstep
