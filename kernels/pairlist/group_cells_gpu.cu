#include "kernels/device/launch.cuh"
#include "kernels/pairlist/group_cells.hpp"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const BoundGroups&);
template void launchOnGpu(const Stream&, int, const FindCellStarts&);

}  // namespace lockstep
