#include "kernels/nonbonded/dispersion_work.hpp"
#include "kernels/tiles/listed_pairs.cuh"

namespace lockstep {

template void launchSummingOnGpu(const Stream&, int, const ListedPairs<RemoveMeshDispersion>&, EnergySums*);
template void sumListedOnGpu(const Stream&, const ListedPairs<RemoveMeshDispersion>&, const Tiles&);

}  // namespace lockstep
