// Which ranks need a copy of a group. kernels/atoms/domain.hpp says which interactions a rank computes.
#pragma once

#include "kernels/atoms/domain.hpp"

namespace lockstep {

/// How far above a domain its halo reaches along one axis.
struct HaloExtent {
    int depth = 0;  ///< In domains.
    /// The halo has every group with an atom within `ticks`. But where the box is so short that two units may
    /// interact either way round, it has every unit that is anchored within `ticks`.
    bool byAnchor = false;
    std::int64_t ticks = 0;
};

struct HaloShape {
    std::array<HaloExtent, 3> extents;

    /// Interactions span `range` nm at most, and no atom is more than `unitReach` nm from its unit's anchor.
    HaloShape(const Box& box, Int3 grid, double range, double unitReach);

    /// The domains below a rank's own that may need some of its groups.
    [[nodiscard]] LOCKSTEP_HD int neighbours() const {
        return (extents[0].depth + 1) * (extents[1].depth + 1) * (extents[2].depth + 1) - 1;
    }

    [[nodiscard]] LOCKSTEP_HD Int3 neighbourCell(const Domain& own, int neighbour) const {
        const Int3 down =
            Domain::ofRank({extents[0].depth + 1, extents[1].depth + 1, extents[2].depth + 1}, neighbour + 1)
                .cell;
        const Int3 cell = own.cell - down;
        return {wrapIndex(cell.x, own.grid.x), wrapIndex(cell.y, own.grid.y), wrapIndex(cell.z, own.grid.z)};
    }

    /// Whether the domain at `cell` needs a group of `own` whose unit is anchored at `anchor`, and whose
    /// lowest atom along each axis is `lowest` ticks from there.
    [[nodiscard]] LOCKSTEP_HD bool isNeeded(const Domain& own, Int3 cell, Position anchor,
                                            Int3 lowest) const {
        const Vec3<std::uint32_t> coordinates{anchor.x, anchor.y, anchor.z};
        bool needed = true;
        LOCKSTEP_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            const auto top = static_cast<std::uint32_t>((static_cast<std::uint64_t>(cell[axis] + 1) << 32U) /
                                                        own.grid[axis]);
            const std::int64_t above = coordinates[axis] - top;
            const HaloExtent& extent = extents[axis];
            needed = needed && (cell[axis] == own.cell[axis] ||
                                above + (extent.byAnchor ? 0 : lowest[axis]) <= extent.ticks);
        }
        return needed;
    }
};

}  // namespace lockstep
