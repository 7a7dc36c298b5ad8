#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "kernels/core/host_device.hpp"
#include "kernels/model/grouping.hpp"

namespace lockstep {

/// A group of the same molecule with which some atom pairs are excluded.
struct ExcludedGroup {
    int offset = 0;          ///< Its global index less that of the excluding group; 0 is that group itself.
    std::uint32_t mask = 0;  ///< Bit `own member * group size + its member` is set for an excluded pair.
};

/// The members that a solute group may fill. Only they can be excluded from another group.
LOCKSTEP_HD constexpr int soluteMembers(int groupSize) {
    return groupSize < kWaterSite ? groupSize : kWaterSite;
}

/// An `ExcludedGroup`'s mask as an entry holds it: with bit `own member * soluteMembers + its member`.
LOCKSTEP_HD std::uint32_t packMask(std::uint32_t mask, int groupSize) {
    const int members = soluteMembers(groupSize);
    if (members == groupSize) {
        return mask;
    }
    std::uint32_t packed = 0;
    for (int member = 0; member < members; ++member) {
        packed |= (mask >> (member * groupSize) & ((1U << members) - 1)) << (member * members);
    }
    return packed;
}

/// The mask for the group at `offset`, from the `excluded` groups of a shape.
LOCKSTEP_HD std::uint32_t exclusionMaskAt(int offset, std::span<const ExcludedGroup> excluded) {
    for (const ExcludedGroup& group : excluded) {
        if (group.offset >= offset) {
            return group.offset == offset ? group.mask : 0;
        }
    }
    return 0;
}

/// For each shape, its excluded groups in order of offset.
std::vector<std::vector<ExcludedGroup>> findExcludedGroups(const Topology& topology,
                                                           const Grouping& grouping);

}  // namespace lockstep
