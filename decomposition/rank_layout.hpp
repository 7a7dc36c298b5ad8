#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/core/vec3.hpp"

namespace lockstep {

/// The particle (PP) ranks come first, then the mesh (PME) ranks.
struct RankLayout {
    Int3 grid{1, 1, 1};  ///< Of the particle ranks' domains.
    int pmeRanks = 0;

    [[nodiscard]] int ppRanks() const { return product(grid); }
    [[nodiscard]] int ranks() const { return ppRanks() + pmeRanks; }
    [[nodiscard]] bool isPmeRank(int rank) const { return rank >= ppRanks(); }
    /// The mesh is on the mesh ranks, or else on the first particle rank.
    [[nodiscard]] bool holdsMesh(int rank) const { return pmeRanks > 0 ? isPmeRank(rank) : rank == 0; }
    /// Each mesh rank spreads and gathers for a run of particle ranks. This counts mesh ranks from 0.
    [[nodiscard]] int firstClientOf(int pmeRank) const { return pmeRank * ppRanks() / pmeRanks; }
    /// The rank that does so for `ppRank`.
    [[nodiscard]] int meshHostOf(int ppRank) const {
        return pmeRanks > 0 ? ppRanks() + ((ppRank + 1) * pmeRanks - 1) / ppRanks() : 0;
    }
};

/// What layouts depend on.
struct LayoutProblem {
    Double3 heights;  ///< Of the box, in nm.
    double listRadius = 0;
    bool usesMesh = false;
    std::string undividable;  ///< If not empty, the feature that keeps all atoms on one rank.
};

/// The grid of `ranks` domains with the least halo, if any has domains at least half the list radius thick.
std::optional<Int3> bestGrid(const LayoutProblem& problem, int ranks);

/// The best layout for each number of ranks up to `mostRanks`, with no mesh rank, one, and a quarter of all
/// ranks.
std::vector<RankLayout> validLayouts(const LayoutProblem& problem, int mostRanks);

/// `pmeRanks` is -npme, where -1 leaves the choice open, and `grid` is -dd. Throws `ExitCode::BadInput`,
/// with the reason and the nearest rank counts that would work, if nothing fits.
RankLayout chooseLayout(const LayoutProblem& problem, int ranks, int pmeRanks, std::optional<Int3> grid);

}  // namespace lockstep
