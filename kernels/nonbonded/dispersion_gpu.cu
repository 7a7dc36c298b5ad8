#include "kernels/device/launch.cuh"
#include "kernels/nonbonded/dispersion_work.hpp"

namespace lockstep {

template void launchSummingOnGpu(const Stream&, int, const RemoveMeshDispersion&, EnergySums*);

}  // namespace lockstep
