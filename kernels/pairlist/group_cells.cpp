#include "kernels/pairlist/group_cells.hpp"

#include "kernels/device/launch.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace lockstep {
namespace {

Zone endOfZones(Region region) {
    return region == Region::Interior ? Zone::HaloSolute : Zone::Count;
}

}  // namespace

GroupCells::GroupCells(const Stream& stream, const AtomView& atoms, Region region, const CellGrid& grid)
    : stream_(stream),
      atoms_(atoms),
      region_(region),
      grid_(grid),
      starts_(stream, 1 + grid.index(endOfZones(region), 0, 0, 0)),
      reaches_(stream, 2) {}

GroupCells::View GroupCells::find(const StepContext& context, float allowedReach) {
    const int groups = region_ == Region::Interior ? atoms_.layout.homeGroups : atoms_.layout.groups;
    spheres_.reserve(stream_, groups + kWidestPack);  // The CPU reads whole vectors of them.
    const View view{grid_,           groups,         static_cast<int>(endOfZones(region_)),
                    spheres_.data(), starts_.data(), reaches_.data()};
    stream_.clear(reaches_.data(), reaches_.size());
    launch(stream_, groups, BoundGroups{atoms_, context, allowedReach, view});
    launch(stream_, static_cast<int>(starts_.size()), FindCellStarts{atoms_.layout, view});
    return view;
}

}  // namespace lockstep
