#include "kernels/device/launch.cuh"
#include "kernels/device/step_clock.hpp"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const ShiftOrigin&);

}  // namespace lockstep
