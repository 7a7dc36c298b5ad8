#include "kernels/device/launch.cuh"
#include "kernels/perturbed/perturbed_work.hpp"

namespace lockstep {

template void launchSummingOnGpu(const Stream&, int, const SumPerturbedPairs&, EnergySums*);

}  // namespace lockstep
