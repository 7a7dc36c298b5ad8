#include "kernels/collective/pull_coordinates.hpp"
#include "kernels/collective/slab_work.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const SelectMembers&);
template void launchOnGpu(const Stream&, int, const OfferReference&);
template void launchSummingOnGpu(const Stream&, int, const SumCentre&, PullSums*);
template void launchOnGpu(const Stream&, int, const TakeGroupSums&);
template void launchSummingOnGpu(const Stream&, int, const SumCylinder&, PullSums*);
template void launchSummingOnGpu(const Stream&, int, const EvaluateCoordinates&, EnergySums*);
template void launchOnGpu(const Stream&, int, const ShareGroupForce&);
template void launchOnGpu(const Stream&, int, const ApplyCylinderForce&);

template void launchSummingOnGpu(const Stream&, int, const SumDipole&, DipoleSums*);
template void launchSummingOnGpu(const Stream&, int, const TakeDipole&, EnergySums*);
template void launchOnGpu(const Stream&, int, const ApplySlabForce&);

}  // namespace lockstep
