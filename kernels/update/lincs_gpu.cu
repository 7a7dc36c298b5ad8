#include "kernels/device/launch.cuh"
#include "kernels/update/lincs_work.hpp"

namespace lockstep {
namespace {

/// An atom's bonds, of which the first few stay in registers.
class HeldEnds {
public:
    HeldEnds() = default;
    __device__ HeldEnds(const PatchInputs& inputs, int atom)
        : next_(inputs.ends[atom].data()), end_(next_ + inputs.ends[atom].size()) {
#pragma unroll
        for (BondEnd& end : held_) {
            end = next_ != end_ ? *next_++ : BondEnd{kNoBond};
        }
    }

    [[nodiscard]] __device__ Float3 moveUnder(const Float3* pushes) const {
        Float3 move;
#pragma unroll
        for (const BondEnd end : held_) {
            move = addPush(end, pushes, move);
        }
#pragma unroll 1
        for (const BondEnd* end = next_; end != end_; ++end) {
            move = addPush(*end, pushes, move);
        }
        return move;
    }

    /// Its push is always zero.
    static constexpr int kNoBond = kPatchSize;

private:
    std::array<BondEnd, 4> held_{};
    const BondEnd* next_ = nullptr;
    const BondEnd* end_ = nullptr;
};

/// One block an ordinary patch, and one thread an atom and a bond, which stay in its registers.
template <class Total>
__global__ void __launch_bounds__(kPatchSize)
    solvePatches(const __grid_constant__ PatchInputs inputs, Total* total) {
    // Shared memory takes no type with a constructor.
    __shared__ float storage[3][3 * (kPatchSize + 1)];
    __shared__ uint4 atomStorage[kPatchSize];
    auto* freeSteps = reinterpret_cast<Float3*>(storage[0]);
    auto* moves = reinterpret_cast<Float3*>(storage[1]);
    auto* pushes = reinterpret_cast<Float3*>(storage[2]);
    auto* boundAtoms = reinterpret_cast<BoundAtom*>(atomStorage);
    const Patch patch = inputs.patches[blockIdx.x];
    const auto index = static_cast<int>(threadIdx.x);
    const bool hasAtom = index < patch.atoms;
    const bool hasBond = index < patch.bonds;
    const PatchAtom atom = hasAtom ? inputs.atomOf(patch, index) : PatchAtom{};
    const PatchBond ownBond = hasBond ? inputs.bonds[patch.firstBond + index] : PatchBond{};
    const HeldEnds ends = hasAtom ? HeldEnds(inputs, patch.firstAtom + index) : HeldEnds();
    awaitPredecessor();
    if (patch.isLarge()) {
        return;
    }
    boundAtoms[index] = hasAtom ? inputs.boundAtomOf(atom) : BoundAtom{};
    freeSteps[index] = hasAtom ? inputs.freeStepOf(atom) : Float3{};
    moves[index] = {};
    if (index == 0) {
        pushes[HeldEnds::kNoBond] = {};
    }
    const float inverseMassFactor = inputs.inverseMassFactorOf(atom);
    __syncthreads();

    // A thread without a bond works on an empty one, whose push no atom reads.
    LincsBond bond =
        hasBond ? LincsBond(inputs, ownBond, [&](int at) { return boundAtoms[at]; }, freeSteps) : LincsBond();
    for (int round = 0; round < inputs.iteration.rounds; ++round) {
        bond.startRound(round, moves);
        for (int sweep = 0; sweep < inputs.iteration.sweeps; ++sweep) {
            pushes[index] = bond.sweep(inputs.iteration, moves);
            __syncthreads();
            if (hasAtom) {
                moves[index] = ends.moveUnder(pushes) * inverseMassFactor;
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
    constexpr int kMostPatchesToChain = 100;
    const LaunchShape shape{dim3(inputs.count), divideRoundingUp(inputs.widest, kWarpSize) * kWarpSize, 0,
                            inputs.count <= kMostPatchesToChain};
    launchKernel(solvePatches<Total>, stream, shape, inputs, total);
    if (scratch.moves != nullptr) {
        launchKernel(solveLargePatches<Total>, stream, {dim3(inputs.count), WholeBlock::kLanes}, inputs,
                     scratch, total);
    }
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
