#include "kernels/atoms/atom_sample.hpp"
#include "kernels/atoms/spatial_sort_work.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const NotePlaces&);
template void launchOnGpu(const Stream&, int, const FindCells&);
template void launchOnGpu(const Stream&, int, const PackGroups&);
template void launchOnGpu(const Stream&, int, const UnpackGroups&);
template void launchOnGpu(const Stream&, int, const SampleAtoms&);

}  // namespace lockstep
