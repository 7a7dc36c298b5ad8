// Fills the outer list. A block takes a tile, and each of its warps one segment at a time.
#include "kernels/core/dispatch.hpp"
#include "kernels/tiles/tile_coordinates.cuh"
#include "kernels/tiles/tile_inputs.hpp"

namespace lockstep {
namespace {

/// The rectangular box around the anchors of a *run*: 32 consecutive images.
struct RunBounds {
    Float3 low, high;
    unsigned commonMarks;  ///< See `boundaryMarksOf`.

    [[nodiscard]] __device__ bool isWithin(float range, Float3 point) const {
        const Float3 below = low - point;
        const Float3 above = point - high;
        return squaredLength(Float3{fmaxf(fmaxf(below.x, above.x), 0), fmaxf(fmaxf(below.y, above.y), 0),
                                    fmaxf(fmaxf(below.z, above.z), 0)}) <= square(range);
    }
};

static_assert(sizeof(RunBounds) + kWarpSize <= 2 * kWarpSize,
              "with the marks, `TileMemory::forLists` has room");

struct SearchCounters {
    int segments;
    std::array<int, kPairKinds> lanes;  ///< That the inner list needs if pruning keeps every entry.
};

template <int Size, bool IsBoundary>
class SegmentSearch {
public:
    __device__ SegmentSearch(const TileSearch& search, const Tile& tile, SearchCounters& counters)
        : search_(search),
          tile_(tile),
          counters_(counters),
          coordinates_(dynamicShared<float4>(), tile.images()),
          bounds_(static_cast<RunBounds*>(coordinates_.end())),
          marks_(keptShared(reinterpret_cast<std::uint8_t*>(bounds_ + mostRuns()))),
          queue_(keptShared(reinterpret_cast<std::uint16_t*>(marks_ + mostRuns() * kWarpSize) +
                            warpInBlock() * search.queueLength)) {}

    __device__ void run() {
        coordinates_.load(search_.atoms, search_.list, tile_, [&](int index, GroupImage image, const auto&) {
            if (IsBoundary) {
                marks_[index] = boundaryMarksOf(search_.atoms, image.place);
            }
        });
        __syncthreads();
        boundRuns();
        __syncthreads();
        const int soluteRows = tile_.solute.rows();
        const int solutes = tile_.solute.size();
        for (int task = warpInBlock(); task < tile_.mostSegments(); task += warpsInBlock()) {
            const PairKind kind = task < soluteRows             ? PairKind::SoluteSolute
                                  : task < soluteRows + solutes ? PairKind::SoluteSolvent
                                                                : PairKind::SolventSolvent;
            fillSegment(task < soluteRows ? task : task - soluteRows, kind);
        }
    }

private:
    [[nodiscard]] __device__ int mostRuns() const { return tile_.images() / kWarpSize + 1; }

    __device__ void boundRuns() {
        for (int first = warpInBlock() * kWarpSize; first < tile_.images();
             first += warpsInBlock() * kWarpSize) {
            const int image = min(first + laneInWarp(), tile_.images() - 1);
            const Float3 anchor = coordinates_.anchorOf(image);
            const auto largest = [](Float3 point) {
                return Float3{largestOfWarp(point.x), largestOfWarp(point.y), largestOfWarp(point.z)};
            };
            const RunBounds bounds{-largest(-anchor), largest(anchor),
                                   IsBoundary ? commonBitsOfWarp(marks_[image]) : 0};
            if (laneInWarp() == 0) {
                bounds_[first / kWarpSize] = bounds;
            }
        }
    }

    /// The images from `begin` to `end`.
    struct Range {
        int begin, end;

        [[nodiscard]] __device__ bool holds(int image) const {
            return static_cast<unsigned>(image - begin) < static_cast<unsigned>(end - begin);
        }
    };

    __device__ void fillSegment(int image, PairKind kind) {
        const Section own = kind == PairKind::SolventSolvent ? tile_.solvent : tile_.solute;
        const Section others = kind == PairKind::SoluteSolute ? tile_.solute : tile_.solvent;
        // As a row, an image takes the partners above it. A solute also takes the solvent rows below it.
        above_ = image < own.endOfRows ? Range{others.firstPartner, others.end} : Range{};
        below_ = kind == PairKind::SoluteSolvent && image >= own.firstPartner
                     ? Range{others.begin, others.endOfRows}
                     : Range{};
        group_ = coordinates_[image];
        place_ = placeOf(image);
        const float range = search_.radius + reachOf(group_) + kSearchSlack +
                            search_.cells.reachOf(kind == PairKind::SoluteSolute);
        const int candidates = queueCandidates({others.begin, max(above_.end, below_.end)}, range,
                                               IsBoundary ? marks_[image] : 0);
        if (candidates > search_.queueLength) {
            raiseAtomically(search_.summary->longestQueue, candidates);
        } else if (const int entries = keepListed(candidates); entries > 0) {
            store(image, kind, entries);
        }
        __syncwarp();
    }

    /// Queues the images whose anchors are within `range` and that have none of `marks`. Returns their
    /// number.
    __device__ int queueCandidates(Range images, float range, unsigned marks) {
        int queued = 0;
        const int endOfRuns = divideRoundingUp(images.end, kWarpSize);
        for (int firstRun = images.begin / kWarpSize; firstRun < endOfRuns; firstRun += kWarpSize) {
            const int ownRun = firstRun + laneInWarp();
            unsigned runs =
                __ballot_sync(kWholeWarp, ownRun < endOfRuns && (bounds_[ownRun].commonMarks & marks) == 0 &&
                                              bounds_[ownRun].isWithin(range, group_[0]));
            for (; runs != 0; runs &= runs - 1) {
                const int other = (firstRun + __ffs(static_cast<int>(runs)) - 1) * kWarpSize + laneInWarp();
                const Float3 apart = coordinates_.anchorOf(min(other, images.end - 1)) - group_[0];
                const bool isAbove = above_.holds(other) && apart.z >= 0;
                const bool isBelow = below_.holds(other) && apart.z <= 0;
                const bool isClose = squaredLength(apart) <= square(range);
                const bool mayPair = !IsBoundary || (marks_[min(other, images.end - 1)] & marks) == 0;
                const bool isCandidate = isClose && (isAbove || isBelow) && mayPair;
                const Vote vote = voteOfWarp(isCandidate);
                if (isCandidate && queued + vote.before < search_.queueLength) {
                    queue_[queued + vote.before] = other;
                }
                queued += vote.total;
            }
        }
        __syncwarp();
        return queued;
    }

    /// Leaves in the queue only the images that the list holds, and returns their number.
    __device__ int keepListed(int candidates) {
        return keepInQueue(queue_, candidates, [&](int other) {
            const bool isOwn = isOwnPair(other);
            return coordinates_.isNear(group_, other, search_.radius) && isOwn;
        });
    }

    [[nodiscard]] __device__ bool isOwnPair(int other) const {
        const AtomView& atoms = search_.atoms;
        const int partner = placeOf(other);
        // Of two groups at the same height, the earlier in the topology counts as the lower.
        if (coordinates_.anchorOf(other).z == group_[0].z) {
            const bool isAbove = atoms.identities[partner].global > atoms.identities[place_].global;
            if (!((isAbove && above_.holds(other)) || (!isAbove && below_.holds(other)))) {
                return false;
            }
        }
        return partner != place_ && (!IsBoundary || takesPair(atoms, place_, partner));
    }

    __device__ void store(int image, PairKind kind, int entries) {
        const int pool = static_cast<int>(blockIdx.x) % kEntryPools;
        const std::int64_t poolSize = search_.room.entries / kEntryPools;
        const std::int64_t first =
            pool * poolSize + takeForWarp(search_.summary->pools[pool].entries, entries);
        if (laneInWarp() == 0) {
            search_.list.segments[tile_.firstSegment + atomicAdd(&counters_.segments, 1)] = {
                first, entries, static_cast<std::uint16_t>(image), kind};
            atomicAdd(&counters_.lanes[static_cast<int>(kind)],
                      mostLanesFor(entries, search_.list.laneLength, search_.list.shells()));
        }
        if (first + entries > (pool + 1) * poolSize) {
            return;
        }
        for (int index = laneInWarp(); index < entries; index += kWarpSize) {
            const int other = queue_[index];
            search_.list.outer[first + index] =
                ListWord::of(other, kind == PairKind::SoluteSolute ? exclusionsWith(other) : 0);
        }
    }

    [[nodiscard]] __device__ std::uint32_t exclusionsWith(int other) const {
        const GroupIdentity own = search_.atoms.identities[place_];
        const int offset = search_.atoms.identities[placeOf(other)].global - own.global;
        return packMask(exclusionMaskAt(offset, search_.exclusions[own.shape]), Size);
    }

    [[nodiscard]] __device__ int placeOf(int image) const {
        return search_.list.images[tile_.firstImage + image].place;
    }

    const TileSearch& search_;
    const Tile& tile_;
    SearchCounters& counters_;
    TileCoordinates<Size> coordinates_;
    RunBounds* bounds_;
    std::uint8_t* marks_;   ///< By image, for the boundary.
    std::uint16_t* queue_;  ///< This warp's.

    // Of the segment in hand.
    GroupPoints<Size> group_;
    int place_ = 0;
    Range above_{}, below_{};
};

template <int Size, bool IsBoundary>
__global__ void __launch_bounds__(kMostListThreads)
    searchSegments(const __grid_constant__ TileSearch search) {
    __shared__ SearchCounters counters;
    Tile& stored = search.list.tiles[blockIdx.x];
    const Tile tile = stored;
    if (tile.images() == 0 || tile.images() > search.list.mostImages) {
        return;
    }
    if (threadIdx.x == 0) {
        counters = {};
    }
    SegmentSearch<Size, IsBoundary>(search, tile, counters).run();
    __syncthreads();
    if (threadIdx.x < kPairKinds) {
        stored.segments = counters.segments;
        // No batch holds lanes of both shells.
        const int batches =
            divideRoundingUp(counters.lanes[threadIdx.x], kBatchLanes) + search.list.shells() - 1;
        const auto first = static_cast<int>(takeAtomically(search.summary->wanted.batches, batches));
        stored.firstBatch[threadIdx.x] = first;
        stored.endBatch[threadIdx.x] = first + batches;
    }
}

}  // namespace

void searchTiles(const Stream& stream, const TileSearch& search) {
    dispatch<1, 3, 4>(search.atoms.layout.groupSize, [&](auto size) {
        const bool isBoundary = search.list.region == Region::Boundary;
        launchBlocks(isBoundary ? searchSegments<size.value, true> : searchSegments<size.value, false>,
                     stream, shapeWithQueues(search.list, size, 2 * search.queueLength), search);
    });
}

}  // namespace lockstep
