#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/atoms/cell_grid.hpp"
#include "kernels/device/key_sort.hpp"

namespace lockstep {

/// Puts the state in the order of the cell grid, in place.
class SpatialSort {
public:
    SpatialSort(const Stream& stream, const AtomView& atoms, const Grouping& grouping, const CellGrid& grid);

    void run();

private:
    const Stream& stream_;
    AtomView atoms_;
    CellGrid grid_;
    KeySort sort_;
    Buffer<GroupShape> shapes_;
    Buffer<GroupIdentity> identities_;
    Buffer<Position> positions_;
    Buffer<Velocity> velocities_;
};

}  // namespace lockstep
