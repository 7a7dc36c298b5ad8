#include "kernels/device/launch.cuh"
#include "kernels/update/coupling_work.hpp"
#include "kernels/update/leapfrog_work.hpp"

namespace lockstep {

template void launchSummingOnGpu(const Stream&, int, const AdvanceCluster<false>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const AdvanceCluster<true>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const SumKineticEnergy&, KineticSum*);
template void launchSummingOnGpu(const Stream&, int, const SumMomentum&, MomentumSum*);
template void launchOnGpu(const Stream&, int, const RemoveMomentum&);
template void launchOnGpu(const Stream&, int, const DrawVelocityFactor&);

}  // namespace lockstep
