#include "decomposition/halo_shape.hpp"

#include <algorithm>

namespace lockstep {

HaloShape::HaloShape(const Box& box, Int3 grid, double range, double unitReach) {
    constexpr double kSlack = 1e-3;  // nm; covers rounding.
    for (int axis = 0; axis < 3; ++axis) {
        // The lower unit of an interaction is anchored in the domain, and its atoms may stick out by its
        // reach.
        const double toAtom = (range + unitReach + kSlack) / box.heights()[axis];
        const double toAnchor = toAtom + unitReach / box.heights()[axis];
        const bool byAnchor = toAnchor >= 0.5;
        extents[axis] = {
            .depth = std::min(grid[axis] - 1, static_cast<int>(toAnchor * grid[axis]) + 1),
            .byAnchor = byAnchor,
            .ticks = static_cast<std::int64_t>((byAnchor ? toAnchor : toAtom) * kTicksPerBox) + 1};
    }
}

}  // namespace lockstep
