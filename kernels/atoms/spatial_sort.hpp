#pragma once

#include "kernels/atoms/spatial_sort_work.hpp"
#include "kernels/device/key_sort.hpp"

namespace lockstep {

/// Puts groups in the order of their zones and cells.
class SpatialSort {
public:
    SpatialSort(const Stream& stream, const AtomView& atoms, const CellGrid& grid)
        : stream_(stream), atoms_(atoms), grid_(grid) {}

    void sortHome() { sort(0, atoms_.layout.homeGroups); }
    void sortHalo() { sort(atoms_.layout.homeGroups, atoms_.layout.groups - atoms_.layout.homeGroups); }

    /// For each group in sorted order, its index before the last sort.
    [[nodiscard]] const int* order() const { return keySort_.order(); }

private:
    void sort(int firstPlace, int groups);

    const Stream& stream_;
    const AtomView& atoms_;
    CellGrid grid_;
    KeySort keySort_;
    Buffer<SlotRecord> records_;
};

}  // namespace lockstep
