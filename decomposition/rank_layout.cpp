#include "decomposition/rank_layout.hpp"

#include <fmt/format.h>

#include "kernels/core/error.hpp"

namespace lockstep {

std::vector<RankLayout> validLayouts(bool usesMesh) {
    std::vector<RankLayout> layouts{{}};
    if (usesMesh) {
        layouts.push_back({.meshRanks = 1});
    }
    return layouts;
}

RankLayout chooseLayout(int ranks, int meshRanks, bool usesMesh) {
    std::string valid;
    for (const RankLayout& layout : validLayouts(usesMesh)) {
        if (layout.ranks() == ranks && (meshRanks == -1 || meshRanks == layout.meshRanks)) {
            return layout;
        }
        valid += fmt::format("{}mpirun -np {} with -npme {}", valid.empty() ? "" : ", or ", layout.ranks(),
                             layout.meshRanks);
    }
    const char* reason = "this version keeps all particles on one rank";
    if (meshRanks > 0 && !usesMesh) {
        reason = "the input does not use PME";
    } else if (meshRanks >= ranks) {
        reason = "no rank would be left for the particles";
    } else if (meshRanks > 1) {
        reason = "this version keeps the whole mesh on one rank";
    }
    throw Error(ExitCode::BadInput, fmt::format("cannot run on {} rank{} with -npme {}: {}. Use {}.", ranks,
                                                ranks == 1 ? "" : "s", meshRanks, reason, valid));
}

}  // namespace lockstep
