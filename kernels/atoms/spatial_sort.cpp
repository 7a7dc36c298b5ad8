#include "kernels/atoms/spatial_sort.hpp"

#include "kernels/device/launch.hpp"

namespace lockstep {

void SpatialSort::sort(int firstPlace, int groups) {
    const int slots = groups * atoms_.layout.groupSize;
    keySort_.reserve(stream_, groups);
    records_.reserve(stream_, slots);
    launch(stream_, groups, FindCells{atoms_, firstPlace, grid_, keySort_.keys()});
    keySort_.sort(stream_, groups, grid_.count());
    launch(stream_, slots, PackGroups{atoms_, firstPlace, order(), groups, records_.data()});
    launch(stream_, slots, UnpackGroups{atoms_, firstPlace, records_.data()});
}

}  // namespace lockstep
