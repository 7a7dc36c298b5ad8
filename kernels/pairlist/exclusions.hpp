#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/model/grouping.hpp"

namespace lockstep {

/// A group of the same molecule with which some atom pairs are excluded.
struct ExcludedGroup {
    int offset = 0;          ///< Its global index less that of the excluding group; 0 is that group itself.
    std::uint32_t mask = 0;  ///< Bit `own member * group size + its member` is set for an excluded pair.
};

/// The mask for the group at `offset`, from the `excluded` groups of a shape.
LOCKSTEP_HD std::uint32_t exclusionMaskAt(int offset, std::span<const ExcludedGroup> excluded) {
    for (const ExcludedGroup& group : excluded) {
        if (group.offset == offset) {
            return group.mask;
        }
    }
    return 0;
}

/// For each shape, its excluded groups in order of offset.
std::vector<std::vector<ExcludedGroup>> findExcludedGroups(const Topology& topology,
                                                           const Grouping& grouping);

}  // namespace lockstep
