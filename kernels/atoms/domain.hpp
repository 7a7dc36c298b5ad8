// Which rank owns an atom, and which computes an interaction.
//
// A rank owns the *units* (see triplets.hpp) whose anchor lay in its domain at the last search. An
// interaction belongs to the rank whose domain holds the lowest corner of the box around its units' anchors.
// That is one rank, and it needs atoms only from above itself along each axis: an eighth of the shell around
// it.
#pragma once

#include "kernels/core/box.hpp"

namespace lockstep {

/// One of the equal cells into which `grid` cuts the box.
struct Domain {
    Int3 grid{1, 1, 1};
    Int3 cell;

    LOCKSTEP_HD static Domain ofRank(Int3 grid, int rank) {
        return {grid, {rank / grid.z / grid.y, rank / grid.z % grid.y, rank % grid.z}};
    }

    [[nodiscard]] LOCKSTEP_HD int ranks() const { return product(grid); }
    [[nodiscard]] LOCKSTEP_HD int rankOf(Int3 at) const { return (at.x * grid.y + at.y) * grid.z + at.z; }
    [[nodiscard]] LOCKSTEP_HD int rankAt(Position point) const {
        return rankOf({sliceOf(point.x, grid.x), sliceOf(point.y, grid.y), sliceOf(point.z, grid.z)});
    }
    [[nodiscard]] LOCKSTEP_HD bool contains(Position point) const { return rankAt(point) == rankOf(cell); }
};

/// Along each axis, the lower of `a` and `b` by their wrapped difference. Swapping them changes nothing, even
/// when they are exactly half a box apart.
LOCKSTEP_HD Position lowerCorner(Position a, Position b) {
    const auto lower = [](std::uint32_t first, std::uint32_t second) {
        const std::uint32_t low = first < second ? first : second;
        const std::uint32_t high = first < second ? second : first;
        return high - low <= 1U << 31U ? low : high;
    };
    return {lower(a.x, b.x), lower(a.y, b.y), lower(a.z, b.z)};
}

}  // namespace lockstep
