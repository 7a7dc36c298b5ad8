#include "decomposition/mesh/cores.hpp"
#include "decomposition/mesh/overlap.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const MarkPlanes&);
template void launchOnGpu(const Stream&, int, const AddRuns&);
template void launchOnGpu(const Stream&, int, const FillRuns&);

}  // namespace lockstep
