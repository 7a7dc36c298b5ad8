// The GPU's bonded kernel: a block takes a chunk, and sums its forces in shared memory.
#include "kernels/bonded/bonded_work.hpp"
#include "kernels/bonded/position_restraint.hpp"
#include "kernels/device/launch.cuh"

namespace lockstep {
namespace {

constexpr int kChunkThreads = 256;

/// A 64-bit sum in shared memory, where only 32-bit atomics are fast.
struct SplitSum {
    std::int32_t low, carries;

    __device__ __forceinline__ void add(std::int32_t term) {
        const std::int32_t before = atomicAdd(&low, term);
        const std::int32_t after = addWrapping(before, term);
        if (((before ^ after) & (term ^ after)) < 0) {
            atomicAdd(&carries, term < 0 ? -1 : 1);
        }
    }
    [[nodiscard]] __device__ std::int64_t value() const { return low + carries * (std::int64_t{1} << 32U); }
};

struct SharedSums {
    SplitSum (*byAtom)[3];
    int first, count;

    __device__ __forceinline__ void add(int number, FixedForce force) const {
        if (const unsigned atom = number - first; atom < static_cast<unsigned>(count)) {
            byAtom[atom][0].add(force.x);
            byAtom[atom][1].add(force.y);
            byAtom[atom][2].add(force.z);
        }
    }
};

template <bool General, class Total>
__global__ void __launch_bounds__(kChunkThreads)
    computeChunks(const __grid_constant__ BondedInputs inputs, Total* total) {
    __shared__ SplitSum byAtom[Chunks::kMostAtoms][3];
    const Chunks& chunks = inputs.chunks;
    const auto chunk = static_cast<int>(blockIdx.x);
    const auto thread = static_cast<int>(threadIdx.x);
    const int begin = chunks.starts[chunk * kTermKinds];
    const int end = chunks.starts[(chunk + 1) * kTermKinds];
    const SharedSums chunkSums{byAtom, chunks.firstAtomOf(chunk), chunks.atomsIn(chunk)};
    for (int atom = thread; atom < chunkSums.count; atom += kChunkThreads) {
        byAtom[atom][0] = byAtom[atom][1] = byAtom[atom][2] = {};
    }
    __syncthreads();

    Total sums{};
    // The slowest kinds come last, so they are started first.
    for (int index = end - 1 - thread; index >= begin; index -= kChunkThreads) {
        OneTerm<General, const SharedSums, Total>(inputs, chunks.terms[index], chunkSums, sums).compute();
    }
    __syncthreads();

    for (int atom = thread; atom < chunkSums.count; atom += kChunkThreads) {
        inputs.atoms.bondedForce(chunks.slots[chunkSums.first + atom]) = {
            byAtom[atom][0].value(), byAtom[atom][1].value(), byAtom[atom][2].value()};
    }
    addWarpSums(sums, total);
}

template <class Total>
void launchChunks(const Stream& stream, const BondedInputs& inputs, Total* total) {
    const auto kernel = inputs.isGeneral ? computeChunks<true, Total> : computeChunks<false, Total>;
    launchKernel(kernel, stream, {dim3(inputs.chunks.count()), kChunkThreads}, inputs, total);
}

}  // namespace

void computeChunksOnGpu(const Stream& stream, const BondedInputs& inputs) {
    if (inputs.chunks.count() > 0) {
        EnergySums* sums = inputs.context.sums();
        sums != nullptr ? launchChunks(stream, inputs, sums) : launchChunks<NoSums>(stream, inputs, nullptr);
    }
}

template void launchOnGpu(const Stream&, int, const ListGlobals&);
template void launchOnGpu(const Stream&, int, const NumberGroups&);
template void launchOnGpu(const Stream&, int, const FindSlots&);
template void launchOnGpu(const Stream&, int, const SelectTerms&);
template void launchSummingOnGpu(const Stream&, int, const RestrainPosition<PackedRestraint>&, EnergySums*);
template void launchSummingOnGpu(const Stream&, int, const RestrainPosition<PackedFlatBottom>&, EnergySums*);

}  // namespace lockstep
