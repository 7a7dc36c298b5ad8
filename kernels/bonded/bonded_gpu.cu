#include "kernels/bonded/bonded_work.hpp"
#include "kernels/bonded/position_restraint.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const SelectTerms&);
template void launchOnGpu(const Stream&, int, const ClearForces&);
template void launchSummingOnGpu(const Stream&, int, const ComputeTerm<false>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const ComputeTerm<true>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const RestrainPosition<PackedRestraint>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const RestrainPosition<PackedFlatBottom>&, EnergySums*);

}  // namespace lockstep
