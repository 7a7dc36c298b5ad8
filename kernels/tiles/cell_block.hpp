#pragma once

#include "kernels/pairlist/group_cells.hpp"
#include "kernels/tiles/tiles.hpp"

namespace lockstep {

constexpr int kHomeZones = static_cast<int>(Zone::HaloSolute);

LOCKSTEP_HD bool isHalo(Zone zone) {
    return zone == Zone::HaloSolute || zone == Zone::HaloSolvent;
}

LOCKSTEP_HD bool isSolute(Zone zone) {
    return zone == Zone::HomeSolute || zone == Zone::HaloSolute;
}

/// Along each axis, the most ticks that lie between two points `distance` nm apart.
LOCKSTEP_HD Unwrapped ticksAcross(float distance, const AtomView& atoms) {
    return (atoms.metric().ticksPerNmOfHeight() * distance).as<std::int64_t>();
}

/// The cells that cover the points from `low` to `high`, both included, in any number of periodic images.
class CellBlock {
public:
    LOCKSTEP_HD CellBlock(const CellGrid& grid, Unwrapped low, Unwrapped high)
        : cells_(grid.cells),
          first_(cellAt(low)),
          count_(cellAt(high) - first_ + Int3{1, 1, 1}),
          firstImageZ_(static_cast<int>(low.z >> 32)),
          imagesZ_(static_cast<int>(high.z >> 32) - firstImageZ_ + 1) {}

    [[nodiscard]] LOCKSTEP_HD int runs() const { return count_.x * count_.y * imagesZ_; }
    /// Its extent along c, in ticks.
    [[nodiscard]] LOCKSTEP_HD std::int64_t depth() const { return count_.z * ticksPerCell(cells_.z); }

    [[nodiscard]] LOCKSTEP_HD CellRun run(int index) const {
        const int imageZ = firstImageZ_ + index % imagesZ_;
        const int x = first_.x + index / imagesZ_ / count_.y;
        const int y = first_.y + index / imagesZ_ % count_.y;
        const int z = first_.z - imageZ * cells_.z;
        const int wrappedX = wrapIndex(x, cells_.x);
        const int wrappedY = wrapIndex(y, cells_.y);
        const int column = (wrappedX * cells_.y + wrappedY) * cells_.z;
        return {column + std::max(z, 0),
                column + std::min(z + count_.z, cells_.z),
                {(x - wrappedX) / cells_.x, (y - wrappedY) / cells_.y, imageZ},
                (2 * x + 1) * ticksPerCell(cells_.x) / 2,
                (2 * y + 1) * ticksPerCell(cells_.y) / 2};
    }

private:
    LOCKSTEP_HD static std::int64_t ticksPerCell(int cells) {
        return UINT32_MAX / static_cast<unsigned>(cells);
    }
    [[nodiscard]] LOCKSTEP_HD Int3 cellAt(Unwrapped point) const {
        return Unwrapped{point.x * cells_.x >> 32, point.y * cells_.y >> 32, point.z * cells_.z >> 32}
            .as<int>();
    }

    Int3 cells_, first_, count_;
    int firstImageZ_, imagesZ_;
};

}  // namespace lockstep
