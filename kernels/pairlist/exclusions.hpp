#pragma once

#include <cstdint>
#include <vector>

#include "kernels/model/grouping.hpp"

namespace lockstep {

/// A group of the same molecule with which some atom pairs are excluded.
struct ExcludedGroup {
    int offset = 0;          ///< Its global index less that of the excluding group; 0 is that group itself.
    std::uint32_t mask = 0;  ///< Bit `own member * group size + its member` is set for an excluded pair.
};

/// For each shape, its excluded groups in order of offset.
std::vector<std::vector<ExcludedGroup>> findExcludedGroups(const Topology& topology,
                                                           const Grouping& grouping);

}  // namespace lockstep
