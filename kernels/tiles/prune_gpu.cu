// Fills the inner list. A block takes a tile, and each of its warps one segment at a time.
#include "kernels/core/dispatch.hpp"
#include "kernels/tiles/tile_coordinates.cuh"
#include "kernels/tiles/tile_inputs.hpp"

namespace lockstep {
namespace {

constexpr int kTurnsAtOnce = 4;
constexpr int kPruneQueue = kEntriesPrunedAtOnce + kTurnsAtOnce * kWarpSize;

struct PruneState {
    std::array<int, kPairKinds> lanes, firstBatch;
    std::array<int, 2> reachBits;  ///< The longest reach of the solute and of the solvent, as floats.
    std::array<int, kMostListThreads / kWarpSize> usedByWarp;
    int entries, solutes;
};

template <int Size>
class TilePruning {
public:
    __device__ TilePruning(const Tiles& list, const Tile& tile, float radius, PruneState& state)
        : list_(list),
          tile_(tile),
          radius_(radius),
          state_(state),
          coordinates_(dynamicShared<float4>(), tile.images()),
          queue_(keptShared(static_cast<ListWord*>(coordinates_.end()) + warpInBlock() * kPruneQueue)),
          numbers_(reinterpret_cast<std::uint16_t*>(static_cast<ListWord*>(coordinates_.end()) +
                                                    warpsInBlock() * kPruneQueue)) {}

    __device__ void load(const AtomView& atoms) const {
        float soluteReach = 0;
        float solventReach = 0;
        coordinates_.load(atoms, list_, tile_, [&](int index, GroupImage image, const auto& positions) {
            // So an image stays the same one however far it drifts. Others may read either value meanwhile.
            list_.images[tile_.firstImage + index].near =
                GroupImage::at(image.place, image.unwrap(positions[0])).near;
            numbers_[index] = 0;
            const float reach = reachOf(coordinates_[index]);
            soluteReach = fmaxf(soluteReach, index < tile_.solute.end ? reach : 0);
            solventReach = fmaxf(solventReach, index < tile_.solute.end ? 0 : reach);
        });
        soluteReach = largestOfWarp(soluteReach);
        solventReach = largestOfWarp(solventReach);
        if (laneInWarp() < 2) {
            atomicMax(&state_.reachBits[laneInWarp()],
                      __float_as_int(laneInWarp() == 0 ? soluteReach : solventReach));
        }
    }

    /// Fills the lanes, with the images numbered as in the outer list.
    __device__ void pruneSegments() const {
        const auto segmentAt = [&](int index) {
            return list_.segments[tile_.firstSegment + min(index, tile_.segments - 1)];
        };
        int kept = 0;
        int index = warpInBlock();
        Segment segment = segmentAt(index);
        Segment next = segmentAt(index + warpsInBlock());
        for (; index < tile_.segments; index += warpsInBlock()) {
            const Segment afterNext = segmentAt(index + 2 * warpsInBlock());
            ptx::prefetch(list_.outer + next.firstEntry + min(laneInWarp() * kWarpSize, next.entries - 1));
            const GroupPoints<Size> group = coordinates_[segment.image];
            for (int done = 0; done < segment.entries;) {
                const int entries = keepNear(group, queueCandidates(segment, group, done));
                if (entries > 0) {
                    deal(segment, entries);
                }
                kept += entries;
            }
            segment = std::exchange(next, afterNext);
        }
        if (laneInWarp() == 0) {
            atomicAdd(&state_.entries, kept);
        }
    }

    /// Lists the images that the lanes use, and returns their number. Each warp takes a stretch of the
    /// images.
    [[nodiscard]] __device__ int numberImages() const {
        const int stretch = divideRoundingUp(tile_.images(), static_cast<int>(blockDim.x)) * kWarpSize;
        const auto forEachInStretch = [&](int used, const auto& body) {
            for (int first = warpInBlock() * stretch; first < (warpInBlock() + 1) * stretch;
                 first += kWarpSize) {
                const int image = first + laneInWarp();
                const bool isUsed = image < tile_.images() && numbers_[image] != 0;
                const Vote vote = voteOfWarp(isUsed);
                body(image, isUsed, used + vote.before);
                used += vote.total;
            }
            return used;
        };
        if (const int used = forEachInStretch(0, [](int, bool, int) {}); laneInWarp() == 0) {
            state_.usedByWarp[warpInBlock()] = used;
        }
        __syncthreads();
        const int ofWarp = laneInWarp() < warpsInBlock() ? state_.usedByWarp[laneInWarp()] : 0;
        const int before = sumOverLanes(laneInWarp() < warpInBlock() ? ofWarp : 0, kWarpSize);
        forEachInStretch(before, [&](int image, bool isUsed, int number) {
            if (isUsed) {
                numbers_[image] = number;
                list_.innerImages[tile_.firstImage + number] = list_.images[tile_.firstImage + image];
            }
            if (image == tile_.solute.end - 1) {
                state_.solutes = number + (isUsed ? 1 : 0);
            }
        });
        return sumOverLanes(ofWarp, kWarpSize);
    }

    /// The words beyond the end of a lane hold anything, and are never used.
    __device__ void renumberLanes() const {
        for (int kind = 0; kind < kPairKinds; ++kind) {
            auto* quads = reinterpret_cast<uint4*>(list_.laneAt(state_.firstBatch[kind], 0));
            const int count =
                divideRoundingUp(state_.lanes[kind], kBatchLanes) * (list_.laneLength + 1) * kBatchLanes / 4;
            const auto renumbered = [&](ListWord word) {
                return ListWord::of(numbers_[min(word.image(), tile_.images() - 1)], word.detail()).bits;
            };
#pragma unroll 2
            for (int index = static_cast<int>(threadIdx.x); index < count;
                 index += static_cast<int>(blockDim.x)) {
                const uint4 four = quads[index];
                quads[index] = {renumbered({four.x}), renumbered({four.y}), renumbered({four.z}),
                                renumbered({four.w})};
            }
        }
    }

private:
    /// Queues the entries from `done` on whose anchors are close enough, until the queue is full.
    __device__ int queueCandidates(const Segment& segment, const GroupPoints<Size>& group, int& done) const {
        const float reach = __int_as_float(state_.reachBits[segment.kind == PairKind::SoluteSolute ? 0 : 1]);
        const float range = Size > 1 ? radius_ + reachOf(group) + reach + kSearchSlack : radius_;
        int queued = 0;
        __syncwarp();
        while (done < segment.entries && queued < kEntriesPrunedAtOnce) {
            // Several loads are in flight together.
            const ListWord* words = list_.outer + segment.firstEntry + done + laneInWarp();
            const int left = segment.entries - done - laneInWarp();
            std::array<ListWord, kTurnsAtOnce> entries;
#pragma unroll
            for (int turn = 0; turn < kTurnsAtOnce; ++turn) {
                entries[turn] = turn * kWarpSize < left ? readOnce(words + turn * kWarpSize) : ListWord{};
            }
#pragma unroll
            for (int turn = 0; turn < kTurnsAtOnce; ++turn) {
                const bool isClose =
                    squaredLength(group[0] - coordinates_.anchorOf(entries[turn].image())) < square(range);
                const bool isCandidate = isClose && turn * kWarpSize < left;
                const Vote vote = voteOfWarp(isCandidate);
                if (isCandidate) {
                    queue_[queued + vote.before] = entries[turn];
                }
                queued += vote.total;
            }
            done += kTurnsAtOnce * kWarpSize;
        }
        __syncwarp();
        return queued;
    }

    /// Leaves in the queue only the entries that are within the radius, and returns their number.
    __device__ int keepNear(const GroupPoints<Size>& group, int queued) const {
        if constexpr (Size == 1) {
            return queued;
        } else {
            return keepInQueue(queue_, queued, [&](ListWord entry) {
                return coordinates_.isNear(group, entry.image(), radius_);
            });
        }
    }

    /// Deals the queue out to new lanes, like cards. Neighbouring threads of the pair kernel then read
    /// neighbouring images.
    __device__ void deal(const Segment& segment, int entries) const {
        // For numbers this small, a float gives exact quotients in fewer instructions.
        const auto quotient = [](int number, float reciprocal) {
            return static_cast<int>((static_cast<float>(number) + 0.5F) * reciprocal);
        };
        const int lanes =
            quotient(entries + list_.laneLength - 1, __fdividef(1, static_cast<float>(list_.laneLength)));
        const float perLane = __fdividef(1, static_cast<float>(lanes));
        const int kind = static_cast<int>(segment.kind);
        const int firstLane = takeForWarp(state_.lanes[kind], lanes);
        ListWord* words = list_.laneAt(state_.firstBatch[kind], 0);
        // The first round deals the heads.
#pragma unroll 1
        for (int card = laneInWarp(); card < lanes + entries; card += kWarpSize) {
            const int round = quotient(card, perLane);
            const ListWord word =
                round == 0 ? ListWord::of(segment.image, quotient(entries - card + lanes - 1, perLane))
                           : queue_[card - lanes];
            words[list_.offsetOf(firstLane + card - round * lanes) + round * kBatchLanes] = word;
            // Several warps may mark one image at once.
            atomicOr(reinterpret_cast<unsigned*>(numbers_) + word.image() / 2, 1U << (word.image() % 2 * 16));
        }
    }

    const Tiles& list_;
    const Tile& tile_;
    float radius_;
    PruneState& state_;
    TileCoordinates<Size> coordinates_;
    ListWord* queue_;         ///< This warp's.
    std::uint16_t* numbers_;  ///< By image: at first whether a lane uses it, and then its new number.
};

template <int Size>
__global__ void __launch_bounds__(kMostListThreads)
    pruneTile(const __grid_constant__ AtomView atoms, const __grid_constant__ Tiles list, float radius,
              PruneSummary* summary) {
    __shared__ PruneState state;
    Tile& stored = list.tiles[blockIdx.x];
    const Tile tile = stored;
    if (tile.segments == 0) {
        return;
    }
    if (threadIdx.x == 0) {
        state = {.firstBatch = tile.firstBatch};
    }
    __syncthreads();
    const TilePruning<Size> pruning(list, tile, radius, state);
    pruning.load(atoms);
    __syncthreads();
    pruning.pruneSegments();
    __syncthreads();
    const int images = pruning.numberImages();
    __syncthreads();
    pruning.renumberLanes();
    if (threadIdx.x == 0) {
        stored.lanes = state.lanes;
        stored.innerSolutes = state.solutes;
        stored.innerImages = images;
        addAtomically(summary->entries, state.entries);
        raiseAtomically(summary->mostBytes, TileMemory{Size}.forForces(images, state.solutes));
    }
}

}  // namespace

void pruneTiles(const Stream& stream, const AtomView& atoms, const Tiles& list, float radius,
                PruneSummary* summary) {
    dispatch<1, 3, 4>(atoms.layout.groupSize, [&](auto size) {
        launchBlocks(pruneTile<size.value>, stream,
                     shapeWithQueues(list, size, kPruneQueue * sizeof(ListWord)), atoms, list, radius,
                     summary);
    });
}

}  // namespace lockstep
