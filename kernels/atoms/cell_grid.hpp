#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/atoms/atom_view.hpp"

namespace lockstep {

/// Cuts the box into columns along c, and each column into thin cells. Groups are stored by the cell of their
/// anchor, so a row's candidate partners in one column are one run of memory.
struct CellGrid {
    Int3 cells{1, 1, 1};

    CellGrid(const Box& box, double listRadius, int groups) {
        // A mostly empty box gets wider cells, so that there are never many more cells than groups.
        constexpr double kCellsPerCube = 4;
        const double width = std::max(listRadius / 2, std::cbrt(box.volume() / groups));
        const auto fit = [](double height, double step) {
            return std::max(1, static_cast<int>(height / step));
        };
        const Double3 heights = box.heights();
        cells = {fit(heights.x, width), fit(heights.y, width), fit(heights.z, width / kCellsPerCube)};
    }

    /// The number of cells over all zones, each of which has its own.
    [[nodiscard]] LOCKSTEP_HD int count() const { return static_cast<int>(Zone::Count) * product(cells); }

    [[nodiscard]] LOCKSTEP_HD int index(Zone zone, int x, int y, int z) const {
        return ((static_cast<int>(zone) * cells.x + x) * cells.y + y) * cells.z + z;
    }

    [[nodiscard]] LOCKSTEP_HD int cellOf(Zone zone, Position anchor) const {
        return index(zone, sliceOf(anchor.x, cells.x), sliceOf(anchor.y, cells.y),
                     sliceOf(anchor.z, cells.z));
    }
};

}  // namespace lockstep
