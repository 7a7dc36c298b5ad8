#include "kernels/device/launch.cuh"
#include "kernels/update/lincs_work.hpp"

namespace lockstep {
namespace {

/// One block an ordinary patch, and one thread an atom and a bond, which stays in its registers.
template <class Total>
__global__ void __launch_bounds__(kPatchSize)
    solvePatches(const __grid_constant__ PatchInputs inputs, Total* total) {
    // Shared memory takes no type with a constructor.
    __shared__ float storage[3][3 * kPatchSize];
    auto* freeSteps = reinterpret_cast<Float3*>(storage[0]);
    auto* moves = reinterpret_cast<Float3*>(storage[1]);
    auto* pushes = reinterpret_cast<Float3*>(storage[2]);
    const Patch patch = inputs.patches[blockIdx.x];
    if (patch.isLarge()) {
        return;
    }
    const auto index = static_cast<int>(threadIdx.x);
    const bool hasAtom = index < patch.atoms;
    const bool hasBond = index < patch.bonds;
    const PatchAtom atom = hasAtom ? inputs.atomOf(patch, index) : PatchAtom{};
    freeSteps[index] = hasAtom ? inputs.freeStepOf(atom) : Float3{};
    moves[index] = {};
    const float inverseMassFactor = inputs.inverseMassFactorOf(atom);
    __syncthreads();

    // A thread without a bond works on an empty one, whose push no atom reads.
    LincsBond bond = hasBond ? LincsBond(inputs, patch, index, freeSteps) : LincsBond();
    for (int round = 0; round < inputs.iteration.rounds; ++round) {
        bond.startRound(round, moves);
        for (int sweep = 0; sweep < inputs.iteration.sweeps; ++sweep) {
            pushes[index] = bond.sweep(inputs.iteration, moves);
            __syncthreads();
            if (hasAtom) {
                moves[index] = inputs.moveOf(patch, index, pushes) * inverseMassFactor;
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

struct WholeBlock {
    static constexpr int kLanes = 1024;
    __device__ static int lane() { return static_cast<int>(threadIdx.x); }
    __device__ static void meet() { __syncthreads(); }
};

/// One block a large patch, which works in global memory.
template <class Total>
__global__ void __launch_bounds__(WholeBlock::kLanes)
    solveLargePatches(const __grid_constant__ PatchInputs inputs, PatchScratch all, Total* total) {
    if (const Patch patch = inputs.patches[blockIdx.x]; patch.isLarge()) {
        Total sums{};
        solvePatch<WholeBlock>(
            inputs, patch,
            {all.moves + patch.firstAtom, all.pushes + patch.firstBond, all.bonds + patch.firstBond}, sums);
        addWarpSums(sums, total);
    }
}

template <class Total>
void launchSolvers(const Stream& stream, const PatchInputs& inputs, PatchScratch scratch, Total* total) {
    solvePatches<<<inputs.count, kPatchSize, 0, stream.handle()>>>(inputs, total);
    if (scratch.moves != nullptr) {
        solveLargePatches<<<inputs.count, WholeBlock::kLanes, 0, stream.handle()>>>(inputs, scratch, total);
    }
    gpu::checkLaunch();
}

}  // namespace

void solvePatchesOnGpu(const Stream& stream, const PatchInputs& inputs, PatchScratch scratch) {
    if (inputs.context.wantsEnergy) {
        launchSolvers(stream, inputs, scratch, inputs.context.sums());
    } else {
        launchSolvers<NoSums>(stream, inputs, scratch, nullptr);
    }
}

template void launchOnGpu(const Stream&, int, const PackSentAtoms&);

}  // namespace lockstep
