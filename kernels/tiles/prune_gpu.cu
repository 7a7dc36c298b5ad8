// Fills the inner list. A block takes a tile, and each of its warps one segment at a time.
#include "kernels/core/dispatch.hpp"
#include "kernels/tiles/tile_coordinates.cuh"
#include "kernels/tiles/tile_inputs.hpp"

namespace lockstep {
namespace {

constexpr int kTurnsAtOnce = 4;
constexpr int kPruneQueue = kEntriesPrunedAtOnce + kTurnsAtOnce * kWarpSize;

/// For a warp's queues. Far entries have no exclusions, so they take half a word.
LOCKSTEP_HD constexpr int queueWords(int shells) {
    return kPruneQueue + (shells - 1) * kPruneQueue / 2;
}

/// Divides numbers up to about twice the queue's length, with one multiplication.
class QueueDivisor {
public:
    __device__ explicit QueueDivisor(int divisor)
        : reciprocal_(static_cast<int>(square(fastInverseSqrt(static_cast<float>(divisor))) * (1 << kBits)) +
                      2) {}

    [[nodiscard]] __device__ int into(int number) const { return number * reciprocal_ >> kBits; }

private:
    static constexpr int kBits = 20;
    static_assert(3 * 2 * kPruneQueue * kPruneQueue < 1 << kBits);

    int reciprocal_;  ///< Too large by less than 3.
};

struct PruneState {
    std::array<int, kLaneKinds> lanes, firstBatch;
    std::array<int, kPairKinds> endBatch;
    std::array<int, 2> reachBits;  ///< The longest reach of the solute and of the solvent, as floats.
    std::array<int, kMostListThreads / kWarpSize> usedByWarp;
    int entries, solutes;
};

template <int Size, int Shells>
class TilePruning {
public:
    __device__ TilePruning(const Tiles& list, const Tile& tile, float radius, PruneState& state)
        : list_(list),
          tile_(tile),
          radius_(radius),
          perLaneLength_(list.laneLength),
          state_(state),
          coordinates_(dynamicShared<float4>(), tile.images()),
          queue_(keptShared(static_cast<ListWord*>(coordinates_.end()) + warpInBlock() * queueWords(Shells))),
          numbers_(reinterpret_cast<std::uint16_t*>(static_cast<ListWord*>(coordinates_.end()) +
                                                    warpsInBlock() * queueWords(Shells))) {}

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
        // As plain words, which nothing touches before they are due.
        const auto segmentAt = [&](int index) {
            return reinterpret_cast<const uint4*>(
                list_.segments)[tile_.firstSegment + min(index, tile_.segments - 1)];
        };
        int kept = 0;
        uint4 current = segmentAt(warpInBlock());
        uint4 next = segmentAt(warpInBlock() + warpsInBlock());
#pragma unroll 1
        for (int index = warpInBlock(); index < tile_.segments; index += warpsInBlock()) {
            const auto segment = __builtin_bit_cast(Segment, current);
            const auto coming = __builtin_bit_cast(Segment, next);
            ptx::prefetch(list_.outer + coming.firstEntry +
                          min(laneInWarp() * kWarpSize, coming.entries - 1));
            current = std::exchange(next, segmentAt(index + 2 * warpsInBlock()));
            const GroupPoints<Size> group = coordinates_[segment.image];
            Unread unread{list_.outer + segment.firstEntry + laneInWarp(), segment.entries};
            do {
                const Queued queued = queueEntries(group, segment.kind, unread);
#pragma unroll
                for (int shell = 0; shell < Shells; ++shell) {
                    if (queued[shell] > 0) {
                        deal(segment, static_cast<Shell>(shell), queued[shell]);
                        kept += queued[shell];
                    }
                }
            } while (unread.count > 0);
        }
        if (laneInWarp() == 0) {
            atomicAdd(&state_.entries, kept);
        }
    }

    /// Far lanes were dealt backwards, so their first batch is the incomplete one. One warp fills it up with
    /// empty lanes.
    __device__ void completeFarLanes() const {
        for (int kind = 0; kind < kPairKinds; ++kind) {
            const int far = laneKindOf(static_cast<PairKind>(kind), Shell::Far);
            const int batches = divideRoundingUp(state_.lanes[far], kBatchLanes);
            const int first = state_.endBatch[kind] - batches;
            if (laneInWarp() < batches * kBatchLanes - state_.lanes[far]) {
                *list_.laneAt(first, laneInWarp()) = ListWord::of(0, 0);
            }
            __syncwarp();
            if (laneInWarp() == 0) {
                state_.firstBatch[far] = first;
                state_.lanes[far] = batches * kBatchLanes;
            }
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
        for (int kind = 0; kind < Shells * kPairKinds; ++kind) {
            auto* quads = reinterpret_cast<uint4*>(list_.laneAt(state_.firstBatch[kind], 0));
            const int count =
                divideRoundingUp(state_.lanes[kind], kBatchLanes) * (list_.laneLength + 1) * kBatchLanes / 4;
            const auto renumbered = [&](ListWord word) {
                return ListWord::of(numbers_[min(word.image(), tile_.images() - 1)], word.detail()).bits;
            };
            const int stride = static_cast<int>(blockDim.x);
#pragma unroll 1
            for (int first = static_cast<int>(threadIdx.x); first < count; first += kTurnsAtOnce * stride) {
                std::array<uint4, kTurnsAtOnce> fours{};
#pragma unroll
                for (int turn = 0; turn < kTurnsAtOnce; ++turn) {
                    fours[turn] = first + turn * stride < count ? quads[first + turn * stride] : uint4{};
                }
#pragma unroll
                for (int turn = 0; turn < kTurnsAtOnce && first + turn * stride < count; ++turn) {
                    const uint4 four = fours[turn];
                    quads[first + turn * stride] = {renumbered({four.x}), renumbered({four.y}),
                                                    renumbered({four.z}), renumbered({four.w})};
                }
            }
        }
    }

private:
    /// The rest of a segment.
    struct Unread {
        const ListWord* next;  ///< For this lane.
        int count;
    };

    /// How many entries are in the queue of each shell.
    using Queued = std::array<int, 2>;

    [[nodiscard]] __device__ std::uint16_t* farQueue() const {
        return reinterpret_cast<std::uint16_t*>(queue_ + kPruneQueue);
    }
    [[nodiscard]] __device__ float nearRadius() const { return Shells > 1 ? list_.nearRadius : radius_; }

    /// Reads entries until a queue is full, and leaves each in the queue of its shell, if it is in any. The
    /// anchors settle that for most. The others wait at the end of the first queue for the full test.
    __device__ Queued queueEntries(const GroupPoints<Size>& group, PairKind kind, Unread& unread) const {
        const float reaches = reachOf(group) +
                              __int_as_float(state_.reachBits[kind == PairKind::SoluteSolute ? 0 : 1]) +
                              kSearchSlack;
        const float range = (kind == PairKind::SolventSolvent ? nearRadius() : radius_) + reaches;
        int near = 0;
        int far = 0;
        int firstDoubtful = kPruneQueue;
        __syncwarp();
#pragma unroll 1
        do {
            const int left = unread.count - laneInWarp();
            std::array<ListWord, kTurnsAtOnce> entries;
#pragma unroll
            for (int turn = 0; turn < kTurnsAtOnce; ++turn) {
                entries[turn] =
                    turn * kWarpSize < left ? readOnce(unread.next + turn * kWarpSize) : ListWord{};
            }
#pragma unroll
            for (int turn = 0; turn < kTurnsAtOnce && turn * kWarpSize < unread.count; ++turn) {
                const float squared = squaredLength(group[0] - coordinates_.anchorOf(entries[turn].image()));
                const bool isEntry = turn * kWarpSize < left;
                const bool isNear = squared < square(nearRadius()) && isEntry;
                const bool isFar = Shells > 1 && squared >= square(nearRadius() + reaches) &&
                                   squared < square(radius_) && entries[turn].detail() == 0 && isEntry;
                const bool isDoubtful = Size > 1 && squared < square(range) && isEntry && !isNear && !isFar;
                const Vote ofNear = voteOfWarp(isNear);
                const Vote ofFar = Shells > 1 ? voteOfWarp(isFar) : Vote{};
                const Vote ofDoubtful = Size > 1 ? voteOfWarp(isDoubtful) : Vote{};
                firstDoubtful -= ofDoubtful.total;
                if (isNear || isDoubtful) {
                    queue_[isNear ? near + ofNear.before : firstDoubtful + ofDoubtful.before] = entries[turn];
                }
                if (isFar) {
                    farQueue()[far + ofFar.before] = entries[turn].image();
                }
                near += ofNear.total;
                far += ofFar.total;
            }
            unread = {unread.next + kTurnsAtOnce * kWarpSize, unread.count - kTurnsAtOnce * kWarpSize};
            // Either queue must have room for all doubtful entries.
        } while (unread.count > 0 && max(near, far) + kPruneQueue - firstDoubtful < kEntriesPrunedAtOnce);
        __syncwarp();
        return settleDoubtful(group, kind, firstDoubtful, {near, far});
    }

    /// Moves the entries from `firstDoubtful` on into their shells, by the distance of their closest atoms.
    /// An entry with exclusions is never far, since they need a Coulomb correction. A far pair of solvent
    /// groups acts through its anchors alone, so it is kept only if they are within the radius.
    __device__ Queued settleDoubtful(const GroupPoints<Size>& group, PairKind kind, int firstDoubtful,
                                     Queued queued) const {
#pragma unroll 1
        for (int first = firstDoubtful; first < kPruneQueue; first += kWarpSize) {
            const ListWord entry = queue_[min(first + laneInWarp(), kPruneQueue - 1)];
            const bool isEntry = first + laneInWarp() < kPruneQueue;
            const float closest = coordinates_.closestSquared(group, entry.image(), radius_);
            const bool isNear = closest < square(entry.detail() == 0 ? nearRadius() : radius_) && isEntry;
            __syncwarp();
            appendToQueue(queue_, queued[0], entry, isNear);
            if constexpr (Shells > 1) {
                const float anchors = squaredLength(group[0] - coordinates_.anchorOf(entry.image()));
                const bool isListed =
                    (kind == PairKind::SolventSolvent ? anchors : closest) < square(radius_);
                appendToQueue(farQueue(), queued[1], entry.image(), isListed && isEntry && !isNear);
            }
            __syncwarp();
        }
        return queued;
    }

    /// Deals the queue out to new lanes, like cards. Neighbouring threads of the pair kernel then read
    /// neighbouring images.
    __device__ void deal(const Segment& segment, Shell shell, int entries) const {
        const int lanes = perLaneLength_.into(entries + list_.laneLength - 1);
        const QueueDivisor perLane(lanes);
        const int kind = static_cast<int>(segment.kind);
        const int taken = takeForWarp(state_.lanes[laneKindOf(segment.kind, shell)], lanes);
        const int room = (state_.endBatch[kind] - state_.firstBatch[kind]) * kBatchLanes;
        const int firstLane = shell == Shell::Near ? taken : room - taken - lanes;
        ListWord* words = list_.laneAt(state_.firstBatch[kind], 0);
#pragma unroll 1
        for (int lane = laneInWarp(); lane < lanes; lane += kWarpSize) {
            words[list_.offsetOf(firstLane + lane)] =
                ListWord::of(segment.image, perLane.into(entries - lane + lanes - 1));
        }
        markAsUsed(segment.image, laneInWarp() == 0);
#pragma unroll 1
        for (int card = laneInWarp(); card < entries; card += kWarpSize) {
            const int round = perLane.into(card);
            const ListWord entry = shell == Shell::Near ? queue_[card] : ListWord{farQueue()[card]};
            words[list_.offsetOf(firstLane + card - round * lanes) + (round + 1) * kBatchLanes] = entry;
            markAsUsed(entry.image());
        }
    }

    /// Several warps may mark one image at once.
    __device__ void markAsUsed(unsigned image, bool isDue = true) const {
        if (isDue) {
            atomicOr(reinterpret_cast<unsigned*>(numbers_) + image / 2, 1U << (image % 2 * 16));
        }
    }

    const Tiles& list_;
    const Tile& tile_;
    float radius_;
    QueueDivisor perLaneLength_;
    PruneState& state_;
    TileCoordinates<Size> coordinates_;
    ListWord* queue_;         ///< This warp's.
    std::uint16_t* numbers_;  ///< By image: at first whether a lane uses it, and then its new number.
};

template <int Size, int Shells>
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
        state = {.firstBatch = tile.firstBatch, .endBatch = tile.endBatch};
    }
    __syncthreads();
    const TilePruning<Size, Shells> pruning(list, tile, radius, state);
    pruning.load(atoms);
    __syncthreads();
    pruning.pruneSegments();
    __syncthreads();
    if (Shells > 1 && warpInBlock() == 0) {
        pruning.completeFarLanes();
    }
    const int images = pruning.numberImages();
    __syncthreads();
    pruning.renumberLanes();
    if (threadIdx.x == 0) {
        stored.lanes = state.lanes;
        stored.firstBatch = state.firstBatch;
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
        launchBlocks(list.shells() > 1 ? pruneTile<3, 2> : pruneTile<size.value, 1>, stream,
                     shapeWithQueues(list, size, queueWords(list.shells()) * int{sizeof(ListWord)}), atoms,
                     list, radius, summary);
    });
}

}  // namespace lockstep
