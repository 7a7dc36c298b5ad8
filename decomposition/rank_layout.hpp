#pragma once

#include <optional>
#include <string>
#include <vector>

#include "kernels/core/vec3.hpp"

namespace lockstep {

/// The numbers of PP and PME ranks, and the domain grid. The PP ranks come first.
struct RankLayout {
    Int3 grid{1, 1, 1};  ///< Of the PP ranks' domains.
    int pmeRanks = 0;

    [[nodiscard]] int ppRanks() const { return product(grid); }
    [[nodiscard]] int ranks() const { return ppRanks() + pmeRanks; }
    [[nodiscard]] bool isPmeRank(int rank) const { return rank >= ppRanks(); }

    // The mesh is shared by the PME ranks, or else by all ranks.
    [[nodiscard]] int firstMeshRank() const { return pmeRanks > 0 ? ppRanks() : 0; }
    [[nodiscard]] int meshRanks() const { return ranks() - firstMeshRank(); }
    [[nodiscard]] bool holdsMesh(int rank) const { return rank >= firstMeshRank(); }
    /// The first of the consecutive PP ranks whose atoms a rank with a mesh spreads and gathers. `member`
    /// counts from `firstMeshRank`.
    [[nodiscard]] int firstClientOf(int member) const { return member * ppRanks() / meshRanks(); }
    /// The rank that spreads and gathers for `ppRank`.
    [[nodiscard]] int meshRankOf(int ppRank) const {
        return firstMeshRank() + ((ppRank + 1) * meshRanks() - 1) / ppRanks();
    }
};

/// What layouts depend on.
struct LayoutProblem {
    Double3 heights;  ///< Of the box, in nm.
    double cutoff = 0;
    double listRadius = 0;
    bool usesMesh = false;
    std::string undividable;  ///< If not empty, the feature that keeps all atoms on one rank.
};

/// Whether there are more than 12 PP ranks, and their largest prime factor exceeds their number to the power
/// 2/3. That makes thin domains, and GROMACS refuses to choose a grid for them.
bool hasLargePrimeFactor(int ppRanks);

/// The grid of `ranks` domains with the least halo, if any has domains at least half the cut-off thick.
std::optional<Int3> bestGrid(const LayoutProblem& problem, int ranks);

/// The best layout for each number of ranks up to `mostRanks`, with no PME rank, one, and a quarter of all
/// ranks.
std::vector<RankLayout> validLayouts(const LayoutProblem& problem, int mostRanks);

/// Chooses the layout for `ranks` ranks. `pmeRanks` is -npme, where -1 prefers one PME rank to none unless
/// that leaves a large prime of PP ranks, and `grid` is -dd. If nothing fits, throws `ExitCode::BadInput`
/// with the reason and the nearest rank counts that work.
RankLayout chooseLayout(const LayoutProblem& problem, int ranks, int pmeRanks, std::optional<Int3> grid);

}  // namespace lockstep
