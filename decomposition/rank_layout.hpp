#pragma once

#include <vector>

#include "kernels/core/vec3.hpp"

namespace lockstep {

/// The particle (PP) ranks come first, then the mesh (PME) ranks.
struct RankLayout {
    Int3 grid{1, 1, 1};  ///< Of the particle ranks' domains.
    int meshRanks = 0;

    [[nodiscard]] int particleRanks() const { return product(grid); }
    [[nodiscard]] int ranks() const { return particleRanks() + meshRanks; }
    [[nodiscard]] bool isMeshRank(int rank) const { return rank >= particleRanks(); }
    /// The rank at the other end of `rank`'s link between particles and mesh.
    [[nodiscard]] int linkPeer(int rank) const { return isMeshRank(rank) ? 0 : particleRanks(); }
};

std::vector<RankLayout> validLayouts(bool usesMesh);

/// `meshRanks` is -npme, where -1 leaves the choice open. Throws `ExitCode::BadInput`, with the layouts that
/// would work, if none fits.
RankLayout chooseLayout(int ranks, int meshRanks, bool usesMesh);

}  // namespace lockstep
