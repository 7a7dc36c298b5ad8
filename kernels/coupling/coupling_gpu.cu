#include "kernels/coupling/coupling_work.hpp"
#include "kernels/coupling/pressure_work.hpp"
#include "kernels/coupling/thermostat.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchSummingOnGpu(const Stream&, int, const SumKineticEnergy&, KineticSum*);
template void launchSummingOnGpu(const Stream&, int, const SumMomentum&, MomentumSum*);
template void launchOnGpu(const Stream&, int, const ClearKineticEnergy&);
template void launchOnGpu(const Stream&, int, const RemoveMomentum&);
template void launchOnGpu(const Stream&, int, const ScaleVelocities&);
template void launchOnGpu(const Stream&, int, const HoldFrozenAtoms&);
template void launchOnGpu(const Stream&, int, const ApplyThermostat&);
template void launchOnGpu(const Stream&, int, const ApplyBarostat&);

}  // namespace lockstep
