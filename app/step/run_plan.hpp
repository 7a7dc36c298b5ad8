#pragma once

#include <string>
#include <vector>

#include "app/step/schedule.hpp"
#include "decomposition/rank_layout.hpp"
#include "kernels/atoms/atom_data.hpp"
#include "kernels/tiles/tiling.hpp"

namespace lockstep {

/// How steps are replayed from CUDA graphs.
enum class Replay {
    Never,
    Steps,     ///< One at a time, of those that neither couple nor compute energies.
    Stretches  ///< All steps between two that compute globals, in one graph.
};

/// The decisions that hold for a whole run, the same on every rank.
struct RunPlan {
    RankLayout ranks;
    Placement placement;  ///< `mesh` is where the mesh is computed, on whichever rank.
    Grouping grouping;
    Schedule schedule;
    float forceScale = 1;  ///< See `ForceScale`.
    int mostWidening = 0;  ///< The bits by which the range of the forces may still widen during the run.
    bool overlap = true;   ///< Of interior work with the halo.
    std::optional<bool> balances;  ///< Whether domain boundaries follow the work; unset, only if that pays.
    bool traces = false;
    bool usesGraphs = true;         ///< Where `replayOf` finds that they can be had.
    bool usesProcessGraphs = true;  ///< Also where ranks are processes.
    int marginFactor = 1;  ///< Of the mesh's footprints. `simulate` raises it when an atom has left one.
    int ppRanksOnGpu = 1;  ///< The most that run on one GPU at the same time.
    Tiling tiling;         ///< Only tests make any of its choices.
    std::vector<std::string> notes;  ///< For the user, on what was decided and why.

    /// The placement as a PP rank sees it: the forces of a mesh elsewhere arrive beside the update.
    [[nodiscard]] Placement placementOn(int rank) const {
        Placement local = placement;
        if (local.mesh && !ranks.holdsMesh(rank)) {
            local.mesh = placement.update;
        }
        return local;
    }

    /// Where `rank` has its buffers for the messages of the mesh.
    [[nodiscard]] Side linkSide(int rank) const {
        return ranks.holdsMesh(rank) ? placement.mesh.value_or(Side::Host) : placement.update;
    }

    /// Whether one rank has every task on one side, so that its couplings need nothing from the host.
    [[nodiscard]] bool isSelfContained() const { return ranks.ranks() == 1 && !placement.spansBothSides(); }
    [[nodiscard]] bool hasHalo() const { return ranks.ppRanks() > 1; }
    [[nodiscard]] bool hasMeshLink() const { return placement.mesh && ranks.ranks() > 1; }

    [[nodiscard]] bool usesGpu(int rank) const {
        return ranks.isPmeRank(rank) ? placement.mesh == Side::Device : placementOn(rank).uses(Side::Device);
    }
};

}  // namespace lockstep
