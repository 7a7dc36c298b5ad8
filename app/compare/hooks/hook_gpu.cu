#include "app/compare/hooks/hook_kernels.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchSummingOnGpu(const Stream&, int, const compare::AddToChecksum&, compare::Checksum*);
template void launchOnGpu(const Stream&, int, const compare::FlipBit&);
template void launchOnGpu(const Stream&, int, const compare::SpinDelay&);

}  // namespace lockstep
