#include "kernels/device/launch.cuh"
#include "kernels/pairlist/search_work.hpp"

namespace lockstep {
namespace {

struct Warp {
    static constexpr int kLanes = kWarpSize;
    __device__ static int lane() { return static_cast<int>(threadIdx.x % kWarpSize); }
    __device__ static Vote vote(bool yes) {
        const unsigned votes = __ballot_sync(kWholeWarp, yes ? 1 : 0);
        return {__popc(votes & ((1U << lane()) - 1)), __popc(votes)};
    }
};

template <class Frame>
__global__ void __launch_bounds__(kBlockSize) searchRows(const __grid_constant__ SearchInputs inputs) {
    const auto place = static_cast<int>(blockIdx.x * (kBlockSize / kWarpSize) + threadIdx.x / kWarpSize);
    if (place < inputs.rows.count) {
        RowSearch<Frame, Warp>(inputs, place).run();
    }
}

constexpr int kPruneLanes = 16;

/// `kPruneLanes` lanes share a row, and a vote tells each where its entry goes.
template <class Frame>
__global__ void __launch_bounds__(kBlockSize) pruneRows(const __grid_constant__ PruneInputs inputs) {
    const int place = globalThread() / kPruneLanes;
    const int lane = globalThread() % kPruneLanes;
    const bool hasRow = place < inputs.outer.count;
    const Position* positions = inputs.atoms.positions;
    const Frame frame(inputs.atoms.metric, positions + (hasRow ? place : 0) * Frame::kSize);
    const RowLength length = hasRow ? inputs.outer.lengths[place] : RowLength{};
    const std::uint32_t* outer = inputs.outer.row(place);
    std::uint32_t* inner = inputs.inner.row(place);
    const unsigned rowLanes = (kWholeWarp >> (kWarpSize - kPruneLanes)) << (threadIdx.x % kWarpSize - lane);
    const unsigned earlierLanes = rowLanes & ((1U << threadIdx.x % kWarpSize) - 1);

    RowLength kept;
    std::uint32_t next = lane < length.total ? readOnce(outer + lane) : 0;
    for (int index = lane; __any_sync(kWholeWarp, index < length.total) != 0; index += kPruneLanes) {
        const std::uint32_t entry = next;
        next = index + kPruneLanes < length.total ? readOnce(outer + index + kPruneLanes) : 0;
        const bool keep =
            index < length.total &&
            frame.isNear(positions + placeInEntry(entry, Frame::kSize) * Frame::kSize, square(inputs.radius));
        const unsigned votes = __ballot_sync(kWholeWarp, keep);
        if (keep) {
            inner[kept.total + __popc(votes & earlierLanes)] = entry;
            kept.solvent += index < length.solvent ? 1 : 0;
        }
        kept.total += __popc(votes & rowLanes);
    }
    kept.solvent = sumOverLanes(kept.solvent, kPruneLanes);
    if (hasRow && lane == 0) {
        inputs.inner.lengths[place] = kept;
    }
}

}  // namespace

void searchOnGpu(const Stream& stream, const SearchInputs& inputs) {
    withRowFrame(inputs.atoms.layout.groupSize, inputs.rows.imaging, [&]<class Frame>() {
        launchThreads(searchRows<Frame>, stream, std::int64_t{inputs.rows.count} * kWarpSize, inputs);
    });
}

void pruneOnGpu(const Stream& stream, const PruneInputs& inputs) {
    withRowFrame(inputs.atoms.layout.groupSize, inputs.outer.imaging, [&]<class Frame>() {
        launchThreads(pruneRows<Frame>, stream, std::int64_t{inputs.outer.count} * kPruneLanes, inputs);
    });
}

template void launchOnGpu(const Stream&, int, const BoundGroups&);
template void launchOnGpu(const Stream&, int, const FindCellStarts&);

}  // namespace lockstep
