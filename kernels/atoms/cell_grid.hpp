#pragma once

#include <algorithm>
#include <cmath>

#include "kernels/core/box.hpp"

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

    [[nodiscard]] LOCKSTEP_HD int count() const { return product(cells); }

    /// Solvent cells are numbered after all solute cells.
    [[nodiscard]] LOCKSTEP_HD int index(bool solvent, int x, int y, int z) const {
        return (solvent ? count() : 0) + (x * cells.y + y) * cells.z + z;
    }

    [[nodiscard]] LOCKSTEP_HD int cellOf(bool solvent, Position anchor) const {
        return index(solvent, sliceOf(anchor.x, cells.x), sliceOf(anchor.y, cells.y),
                     sliceOf(anchor.z, cells.z));
    }
};

}  // namespace lockstep
