#include "kernels/atoms/spatial_sort_work.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const FindCells&);
template void launchOnGpu(const Stream&, int, const Reorder&);

}  // namespace lockstep
