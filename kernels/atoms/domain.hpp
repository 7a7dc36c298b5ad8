// Which rank owns an atom, and which computes an interaction.
//
// A rank owns the *units* (see triplets.hpp) whose anchor lay in its domain at the last search. An
// interaction belongs to the rank whose domain holds the lowest corner of the box around its units' anchors.
// That is one rank, and it needs atoms only from above itself along each axis: an eighth of the shell around
// it.
#pragma once

#include "kernels/core/box.hpp"

namespace lockstep {

/// A position's coordinates alone.
using Ticks = Vec3<std::uint32_t>;

LOCKSTEP_HD Ticks ticksOf(Position point) {
    return {point.x, point.y, point.z};
}

/// One of the cells into which `grid` cuts the box: into slabs along a, each slab into columns along b, and
/// each column into cells along c. The cuts of one slab or column need not line up with those of the next.
struct Domain {
    Int3 grid{1, 1, 1};
    Int3 cell;
    Ticks first;
    Ticks last{UINT32_MAX, UINT32_MAX, UINT32_MAX};  ///< Inclusive.

    /// The domain of `rank` in a grid of equal cells.
    static Domain ofRank(Int3 grid, int rank) {
        const auto cornerOf = [grid](Int3 at) {
            const auto along = [&](int axis) {
                return ((static_cast<std::int64_t>(at[axis]) << 32U) + grid[axis] - 1) / grid[axis];
            };
            return Vec3<std::int64_t>{along(0), along(1), along(2)}.as<std::uint32_t>();
        };
        const Int3 cell{rank / grid.z / grid.y, rank / grid.z % grid.y, rank % grid.z};
        return {grid, cell, cornerOf(cell), cornerOf(cell + Int3{1, 1, 1}) - Ticks{1, 1, 1}};
    }

    [[nodiscard]] LOCKSTEP_HD int ranks() const { return product(grid); }
    [[nodiscard]] LOCKSTEP_HD int rankOf(Int3 at) const { return (at.x * grid.y + at.y) * grid.z + at.z; }
    [[nodiscard]] LOCKSTEP_HD bool spans(int axis, std::uint32_t coordinate) const {
        return coordinate - first[axis] <= last[axis] - first[axis];
    }
    [[nodiscard]] LOCKSTEP_HD bool contains(Position point) const {
        return spans(0, point.x) && spans(1, point.y) && spans(2, point.z);
    }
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
