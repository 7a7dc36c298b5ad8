#include "decomposition/barostat_link.hpp"
#include "decomposition/domain_sums.hpp"
#include "decomposition/halo_work.hpp"
#include "decomposition/migration.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const FindOwners&);
template void launchOnGpu(const Stream&, int, const SelectCopies&);
template void launchOnGpu(const Stream&, int, const ClearChains&);
template void launchOnGpu(const Stream&, int, const ChainCopies&);
template void launchOnGpu(const Stream&, int, const PackPositions&);
template void launchOnGpu(const Stream&, int, const UnpackPositions&);
template void launchOnGpu(const Stream&, int, const PackForces&);
template void launchOnGpu(const Stream&, int, const AddRanksSums&);
template void launchOnGpu(const Stream&, int, const TakeBarostatSums&);

}  // namespace lockstep
