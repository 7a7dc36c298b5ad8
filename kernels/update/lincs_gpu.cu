#include "kernels/device/launch.cuh"
#include "kernels/update/lincs_work.hpp"

namespace lockstep {
namespace {

/// One block a patch, and one thread an atom and a bond.
template <class Total>
__global__ void __launch_bounds__(kPatchSize)
    solvePatches(const __grid_constant__ PatchInputs inputs, Total* total) {
    // Shared memory takes no type with a constructor.
    __shared__ float storage[3][3 * kPatchSize];
    auto* freeSteps = reinterpret_cast<Float3*>(storage[0]);
    auto* moves = reinterpret_cast<Float3*>(storage[1]);
    auto* pushes = reinterpret_cast<Float3*>(storage[2]);
    const Patch patch = inputs.patches[blockIdx.x];
    const auto index = static_cast<int>(threadIdx.x);
    const bool hasAtom = index < patch.atoms;
    const bool hasBond = index < patch.bonds;
    const PatchAtom atom = hasAtom ? inputs.atomOf(patch, index) : PatchAtom{};
    freeSteps[index] = hasAtom ? inputs.freeStepOf(atom) : Float3{};
    moves[index] = {};
    __syncthreads();

    // A thread without a bond works on an empty one, whose push no atom reads.
    LincsBond bond = hasBond ? LincsBond(inputs, patch, index, freeSteps) : LincsBond();
    for (int round = 0; round < inputs.iteration.rounds; ++round) {
        bond.startRound(round, moves);
        for (int sweep = 0; sweep < inputs.iteration.sweeps; ++sweep) {
            pushes[index] = bond.sweep(inputs.iteration, moves);
            __syncthreads();
            if (hasAtom) {
                moves[index] = inputs.moveOf(patch, index, pushes);
            }
            __syncthreads();
        }
    }

    Total sums{};
    if (hasBond) {
        bond.finish(inputs, patch, moves, sums);
    }
    inputs.keepIfOwn(atom, moves[index]);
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

template void launchOnGpu(const Stream&, int, const PackSentAtoms&);

}  // namespace lockstep
