#include <utility>

#include "kernels/device/launch.cuh"
#include "kernels/pairlist/search_work.hpp"
#include "kernels/pairlist/work_census.hpp"

namespace lockstep {
namespace {

struct Warp {
    static constexpr int kLanes = kWarpSize;
    __device__ static int lane() { return static_cast<int>(threadIdx.x % kWarpSize); }
    __device__ static Vote vote(bool yes) {
        const unsigned votes = __ballot_sync(kWholeWarp, yes ? 1 : 0);
        return {__popc(votes & ((1U << lane()) - 1)), __popc(votes)};
    }
    __device__ static void meet() { __syncwarp(); }

    /// A ring with room for two items a lane.
    __device__ static int& queued(int index) {
        __shared__ int rings[kBlockSize / kWarpSize][2 * kWarpSize];
        return rings[threadIdx.x / kWarpSize][static_cast<unsigned>(index) % (2 * kWarpSize)];
    }
};

__device__ int globalWarp() {
    return static_cast<int>(blockIdx.x * (kBlockSize / kWarpSize) + threadIdx.x / kWarpSize);
}

template <class Frame>
__global__ void __launch_bounds__(kBlockSize) searchRows(const __grid_constant__ SearchInputs inputs) {
    if (const int place = globalWarp(); place < inputs.rows.count) {
        RowSearch<Frame, Warp>(inputs, place).run();
    }
}

/// A warp takes a row, and a vote tells each lane where its entry goes.
template <class Frame>
__global__ void __launch_bounds__(kBlockSize) pruneRows(const __grid_constant__ PruneInputs inputs) {
    const int place = globalWarp();
    if (place >= inputs.outer.count) {
        return;
    }
    const Position* positions = inputs.atoms.positions;
    const Frame frame(inputs.atoms.metric(), inputs.atoms.nearestImage(), positions + place * Frame::kSize);
    const RowLength length = inputs.outer.lengths[place];
    const std::uint32_t* outer = inputs.outer.row(place);
    std::uint32_t* inner = inputs.inner.row(place);

    // Lanes past the end test the group at place 0, which is cheaper than a branch.
    const auto entryAt = [&](int index) { return index < length.total ? readOnce(outer + index) : 0; };
    RowLength kept;
    std::uint32_t next = entryAt(Warp::lane());
    for (int first = 0; first < length.total; first += kWarpSize) {
        const int index = first + Warp::lane();
        const std::uint32_t entry = std::exchange(next, entryAt(index + kWarpSize));
        const bool isNear =
            frame.isNear(positions + placeInEntry(entry, Frame::kSize) * Frame::kSize, square(inputs.radius));
        const bool keep = isNear && index < length.total;
        const Vote vote = Warp::vote(keep);
        if (keep) {
            inner[kept.total + vote.before] = entry;
        }
        kept.solvent += keep && index < length.solvent ? 1 : 0;
        kept.total += vote.total;
    }
    kept.solvent = sumOverLanes(kept.solvent, kWarpSize);
    if (Warp::lane() == 0) {
        inputs.inner.lengths[place] = kept;
    }
}

}  // namespace

void searchOnGpu(const Stream& stream, const SearchInputs& inputs) {
    withRowFrame(inputs.atoms.layout.groupSize, inputs.rows.pbcMode, [&]<class Frame>() {
        launchThreads(searchRows<Frame>, stream, std::int64_t{inputs.rows.count} * kWarpSize, inputs);
    });
}

void pruneOnGpu(const Stream& stream, const PruneInputs& inputs) {
    withRowFrame(inputs.atoms.layout.groupSize, inputs.outer.pbcMode, [&]<class Frame>() {
        launchThreads(pruneRows<Frame>, stream, std::int64_t{inputs.outer.count} * kWarpSize, inputs);
    });
}

template void launchSummingOnGpu(const Stream&, int, const CountEntries&, Sums<1>*);
template void launchOnGpu(const Stream&, int, const SampleEntries&);
template void launchOnGpu(const Stream&, int, const BoundGroups&);
template void launchOnGpu(const Stream&, int, const FindCellStarts&);

}  // namespace lockstep
