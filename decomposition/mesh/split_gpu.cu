#include "decomposition/mesh/footprint.hpp"
#include "decomposition/mesh/split_solver.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {

template void launchOnGpu(const Stream&, int, const MarkPlanes&);
template void launchOnGpu(const Stream&, int, const ReportStrayCharge&);
template void launchOnGpu(const Stream&, int, const VisitPieces<Complex, Pack>&);
template void launchOnGpu(const Stream&, int, const VisitPieces<Complex, Unpack>&);
template void launchOnGpu(const Stream&, int, const VisitPieces<float, Pack>&);
template void launchOnGpu(const Stream&, int, const VisitPieces<float, Unpack>&);
template void launchOnGpu(const Stream&, int, const VisitPieces<std::int32_t, PackAndClear>&);
template void launchOnGpu(const Stream&, int, const VisitPieces<std::int32_t, UnpackAdding>&);

}  // namespace lockstep
