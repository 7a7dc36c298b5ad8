#include "kernels/device/launch.cuh"
#include "kernels/update/leapfrog_work.hpp"

namespace lockstep {

template void launchSummingOnGpu(const Stream&, int, const AdvanceConstraintGroup<false>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const AdvanceConstraintGroup<true>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const AdvanceConstraintGroup<true, false>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const SpreadSites&, EnergySums*);
template void launchOnGpu(const Stream&, int, const PlaceSites&);
template void launchOnGpu(const Stream&, int, const SampleSites&);

}  // namespace lockstep
