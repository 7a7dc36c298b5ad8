#include "kernels/perturbed/perturbed_work.hpp"
#include "kernels/tiles/listed_pairs.cuh"

namespace lockstep {

template void launchSummingOnGpu(const Stream&, int, const ListedPairs<MixStates>&, EnergySums*);
template void sumListedOnGpu(const Stream&, const ListedPairs<MixStates>&, const Tiles&);

}  // namespace lockstep
