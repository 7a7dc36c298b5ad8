#include "kernels/device/launch.cuh"
#include "kernels/update/coupled_work.hpp"

namespace lockstep {
namespace {

/// One block a patch, and one thread a bond.
template <class Total>
__global__ void __launch_bounds__(kPatchSize)
    solvePatches(const __grid_constant__ PatchInputs inputs, Total* total) {
    // Shared memory takes no type with a constructor.
    __shared__ float components[3 * kPatchSize];
    auto* corrections = reinterpret_cast<Float3*>(components);
    const Patch patch = inputs.patches[blockIdx.x];
    const auto index = static_cast<int>(threadIdx.x);
    const bool hasBond = index < patch.bonds;
    ShakenBond bond = hasBond ? ShakenBond(inputs, patch, index) : ShakenBond();
    corrections[index] = {};

    bool converged = false;
    for (int sweep = 0; sweep < kMostPatchSweeps && !converged; ++sweep) {
        for (int colour = 0; colour < patch.colours; ++colour) {
            __syncthreads();
            if (hasBond && bond.colour() == colour) {
                bond.shake(corrections);
            }
        }
        converged = __syncthreads_and(bond.converged() ? 1 : 0) != 0;
    }

    Total sums{};
    if (hasBond) {
        bond.finish(inputs, patch, sums);
    }
    if (index < patch.ownAtoms) {
        inputs.corrections[inputs.slotOf(patch, index)] = corrections[index];
    }
    addWarpSums(sums, total);
}

}  // namespace

void solvePatchesOnGpu(const Stream& stream, const PatchInputs& inputs) {
    if (inputs.context.wantsEnergy) {
        solvePatches<EnergySums>
            <<<inputs.count, kPatchSize, 0, stream.handle()>>>(inputs, inputs.context.sums());
    } else {
        solvePatches<NoSums><<<inputs.count, kPatchSize, 0, stream.handle()>>>(inputs, nullptr);
    }
    gpu::checkLaunch();
}

template void launchOnGpu(const Stream&, int, const CheckLengths&);

}  // namespace lockstep
