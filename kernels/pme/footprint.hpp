#pragma once

#include "kernels/core/arithmetic.hpp"
#include "kernels/pme/mesh_block.hpp"

namespace lockstep {

/// What spreading has seen of the atoms' motion, over all steps so far.
struct Excursions {
    std::uint64_t furthest = 0;  ///< The most planes by which a stencil began outside its footprint's core.
    std::uint64_t left = 0;      ///< Not zero if a stencil reached outside the footprint itself.
};

/// The part of a mesh that one rank spreads on and gathers from. Both blocks may wrap around the mesh's end.
struct Footprint {
    MeshBlock core;  ///< Where the stencils of its atoms began at the last search.
    MeshBlock
        points;  ///< Along each axis: the core, a margin and the stencil's width, or else all from 0 on.

    static Footprint around(const MeshBlock& core, int margin, int order, Int3 size) {
        const auto width = [&](int axis) {
            const int wanted = core.size[axis] + 2 * margin + order - 1;
            return wanted < size[axis] ? wanted : size[axis];
        };
        const auto first = [&](int axis) {
            return width(axis) < size[axis] ? wrapIndex(core.first[axis] - margin, size[axis]) : 0;
        };
        return {core, {{first(0), first(1), first(2)}, {width(0), width(1), width(2)}}};
    }

    /// Where among `points` a stencil begins that begins at `first` in a mesh of `size`. One that does not
    /// fit is moved until it does.
    [[nodiscard]] LOCKSTEP_HD Int3 placeOf(Int3 first, int order, Int3 size) const {
        const auto along = [&](int axis) {
            const int place = offsetIn(points, first, size, axis);
            const int last = points.size[axis] - order;
            return place > last && points.size[axis] < size[axis] ? last : place;
        };
        return {along(0), along(1), along(2)};
    }

    /// Adds such a stencil to `excursions`.
    LOCKSTEP_HD void note(Int3 first, int order, Int3 size, Excursions& excursions) const {
        LOCKSTEP_UNROLL
        for (int axis = 0; axis < 3; ++axis) {
            if (const int offset = offsetIn(core, first, size, axis); offset >= core.size[axis]) {
                const int above = offset - core.size[axis] + 1;
                const int below = size[axis] - offset;
                raiseAtomically(excursions.furthest, above < below ? above : below);
                if (placeOf(first, order, size)[axis] != offsetIn(points, first, size, axis)) {
                    raiseAtomically(excursions.left, 1);
                }
            }
        }
    }

private:
    LOCKSTEP_HD static int offsetIn(const MeshBlock& block, Int3 point, Int3 size, int axis) {
        const int offset = point[axis] - block.first[axis];
        return offset < 0 ? offset + size[axis] : offset;
    }
};

}  // namespace lockstep
