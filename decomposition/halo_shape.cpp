#include "decomposition/halo_shape.hpp"

#include <algorithm>

namespace lockstep {

HaloShape::HaloShape(const Box& box, double range, double unitReach) {
    constexpr double kSlack = 1e-3;  // nm; covers rounding.
    for (int axis = 0; axis < 3; ++axis) {
        // The lower unit of an interaction is anchored in the domain, but its atoms may lie `unitReach`
        // outside it.
        const double toAtom = (range + unitReach + kSlack) / box.heights()[axis];
        const double toAnchor = toAtom + unitReach / box.heights()[axis];
        const auto ticks = [](double part) { return static_cast<std::int64_t>(part * kTicksPerBox) + 2; };
        extents[axis] = {.toAtom = ticks(toAtom), .toAnchor = ticks(toAnchor), .byAnchor = toAnchor >= 0.5};
    }
}

std::vector<Domain> HaloShape::neighboursOf(const Domain& own, std::span<const Domain> partition) const {
    std::vector<Domain> neighbours;
    std::ranges::copy_if(partition, std::back_inserter(neighbours), [&](const Domain& other) {
        const auto reaches = [&](int axis) {
            return own.spans(axis, other.first[axis]) || other.spans(axis, own.first[axis]) ||
                   own.first[axis] - other.last[axis] <= extents[axis].toAnchor;
        };
        return other.cell != own.cell && reaches(0) && reaches(1) && reaches(2);
    });
    return neighbours;
}

}  // namespace lockstep
