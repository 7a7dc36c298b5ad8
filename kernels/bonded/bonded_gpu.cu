#include "kernels/bonded/bonded_work.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const SelectTerms&);
template void launchSummingOnGpu(const Stream&, int, const ComputeTerm&, EnergySums*);

}  // namespace lockstep
