// The GPU's pair kernel: a block takes a tile, and each of its threads one lane of the list at a time.
#include "kernels/core/dispatch.hpp"
#include "kernels/nonbonded/own_pairs.hpp"
#include "kernels/nonbonded/tile_sums.cuh"
#include "kernels/tiles/tiling.hpp"

namespace lockstep {
namespace {

template <int Size, class Total>
__global__ void __launch_bounds__(kBlockSize)
    startForces(const __grid_constant__ PairInputs inputs, int slots, Total* total) {
    awaitPredecessor();
    Total sums{};
    if (globalThread() < slots) {
        startPairForce<Size>(inputs, globalThread(), sums);
    }
    addWarpSums(sums, total);
}

/// The head of a lane and its first entries. Entries are fetched ahead of their use: several, if each takes
/// only a few instructions.
template <int Size, class Total>
struct LaneStart {
    static constexpr int kAhead = Size == 1 && !Total::kActive ? 4 : 1;
    static_assert(2 * kAhead * kBatchLanes <= kReadAhead);

    ListWord head;
    std::array<ListWord, kAhead> entries;

    __device__ __forceinline__ explicit LaneStart(const ListWord* words) : head(readOnce(words)) {
#pragma unroll
        for (ListWord& entry : entries) {
            entry = readOnce(words += kBatchLanes);
        }
    }
};

/// What a lane has summed for the image at its head.
template <int Members>
struct LaneSums {
    int image = -1;  ///< If the lane has no part in this pass.
    std::array<Vec3<std::uint32_t>, Members> forces{};
};

template <int Size, PairForm Form, PairKind Kind, class Total, class Pair = GroupPair<Size, Form, Kind>>
__device__ __forceinline__ LaneSums<Pair::kOwnMembers> sumLane(const PairInputs& inputs,
                                                               const TileSums<Size>& tile,
                                                               const TilePass& pass, const ListWord* words,
                                                               LaneStart<Size, Total> start, Total& sums) {
    constexpr int kAhead = LaneStart<Size, Total>::kAhead;
    const ListWord head = start.head;
    std::array<ListWord, kAhead>& next = start.entries;
    words += kAhead * kBatchLanes;
    if (static_cast<unsigned>(head.image() - pass.firstHead) >= static_cast<unsigned>(pass.heads)) {
        return {};
    }
    const int image = head.image() - pass.firstHead + pass.headsFrom;
    PairGroup<Size> own = tile.groupAt(image, Pair::kOwnSolvent);
#pragma unroll
    for (float& charge : own.atoms.charges) {
        charge *= inputs.chargeFactor;
    }

    std::array<Vec3<std::uint32_t>, Pair::kOwnMembers> onOwn{};
    const auto addEntry = [&](ListWord entry) {
        const int partner = entry.image() - pass.firstEntry;
        const Pair pair(inputs, tile.table(), own, tile.groupAt(partner, Pair::kPartnerSolvent),
                        entry.detail(), sums);
        if (!pair.isGentle(inputs)) [[unlikely]] {
            tile.addChecked(pair, image, partner);
            return;
        }
        const auto forces = pair.rounded();
#pragma unroll
        for (int member = 0; member < Pair::kOwnMembers; ++member) {
            onOwn[member] += forces[member].template as<std::uint32_t>();
        }
        tile.template add<Pair::kPartnerMembers>(partner, &forces[Pair::kOwnMembers]);
    };
    const auto takeNext = [&](int turn) { return std::exchange(next[turn], readOnce(words += kBatchLanes)); };
    const auto isInPass = [&](ListWord entry) {
        return static_cast<unsigned>(entry.image() - pass.firstEntry) < static_cast<unsigned>(pass.entries);
    };
#pragma unroll 1
    for (int left = static_cast<int>(head.detail()); left > 0; left -= kAhead) {
        if constexpr (kAhead == 1) {
            // A branch between the load and the pair's work would make the pair wait for that load.
            // NOLINTNEXTLINE(readability-inconsistent-ifelse-braces): it misreads the attribute.
            if (isInPass(next[0])) [[likely]] {
                addEntry(takeNext(0));
            } else {
                next[0] = {__ldg(&(words += kBatchLanes)->bits)};
            }
        } else {
#pragma unroll
            for (int turn = 0; turn < kAhead; ++turn) {
                if (turn < left && isInPass(next[turn])) {
                    addEntry(next[turn]);
                }
                takeNext(turn);
            }
        }
    }
    return {image, onOwn};
}

/// The warps take turns at the batches. `batch` is this warp's next, counted from the first of this kind, and
/// is left counted from the first of the next kind.
template <int Size, PairForm Form, PairKind Kind, class Total>
__device__ __forceinline__ void sumBatches(const PairInputs& inputs, const Tiles& list, const TilePass& pass,
                                           int& batch, Total& sums) {
    const int lanes = list.tiles[blockIdx.x].lanes[static_cast<int>(Kind)];
    const int first = list.tiles[blockIdx.x].firstBatch[static_cast<int>(Kind)];
    const int batches = divideRoundingUp(lanes, kBatchLanes);
    const auto laneIn = [&](int index) { return list.laneAt(first + min(index, batches - 1), laneInWarp()); };
    if (batch < batches) {
        LaneStart<Size, Total> start(laneIn(batch));
        const TileSums<Size> tile(inputs, pass.images());
        for (; batch < batches; batch += warpsInBlock()) {
            ptx::prefetch(laneIn(batch + warpsInBlock()) + min(laneInWarp(), list.laneLength) * kBatchLanes -
                          laneInWarp());
            LaneSums<GroupPair<Size, Form, Kind>::kOwnMembers> own;
            if (batch * kBatchLanes + laneInWarp() < lanes) {
                own = sumLane<Size, Form, Kind>(inputs, tile, pass, laneIn(batch), start, sums);
            }
            __syncwarp();
            start = LaneStart<Size, Total>(laneIn(batch + warpsInBlock()));  // It arrives during the adds.
            if (own.image >= 0) {
                tile.addInTurns(own.image, own.forces);
            }
        }
    }
    batch -= batches;
}

/// nvcc takes no struct as a template argument of a kernel.
template <int Size, int EwaldDegree, LennardJonesForm LennardJones, class Total>
__global__ void LOCKSTEP_MOST_REGISTERS(pairRegisters(Size), mostPairThreads(Size))
    sumTiles(const __grid_constant__ PairInputs inputs, const __grid_constant__ Tiles list,
             EnergySums* total) {
    constexpr PairForm kForm{EwaldDegree, LennardJones};
    const Tile& tile = list.tiles[blockIdx.x];
    const bool fits = TileMemory{Size}.forForces(tile.innerImages, tile.innerSolutes) <= list.forceBytes;
    const int length = list.forceBytes / TileMemory{Size}.forForces(2, 2);
    const int stretches = fits ? min(tile.innerImages, 1) : divideRoundingUp(tile.innerImages, length);
#pragma unroll 1
    for (int index = 0; index < square(stretches); ++index) {
        const TilePass pass = fits ? TilePass::whole(tile) : TilePass::part(tile, length, stretches, index);
        __syncthreads();
        TileSums<Size>(inputs, pass.images()).load(list, tile, pass);
        awaitPredecessor();  // Only the flush needs that, but from here on the update may start early.
        __syncthreads();

        Total sums{};
        int batch = warpInBlock();
        sumBatches<Size, kForm, PairKind::SoluteSolute>(inputs, list, pass, batch, sums);
        sumBatches<Size, kForm, PairKind::SoluteSolvent>(inputs, list, pass, batch, sums);
        sumBatches<Size, kForm, PairKind::SolventSolvent>(inputs, list, pass, batch, sums);
        if constexpr (Total::kActive) {
            addWarpSums(sums, total);
        }
        __syncthreads();

        const TileSums<Size> tileSums(inputs, pass.images());
        tileSums.flush();
        if (total != nullptr && inputs.roundsFinely()) {
            tileSums.addVirial(list, total);
        }
    }
    awaitPredecessor();
}

}  // namespace

void sumTilesOnGpu(const Stream& stream, const PairInputs& inputs, const Tiles& list) {
    const Layout& layout = inputs.atoms.layout;
    const int slots = inputs.region == Region::Interior ? layout.homeSlots() : layout.slots();
    EnergySums* total = inputs.context.sums();
    const LaunchShape bySlot{dim3(divideRoundingUp(slots, kBlockSize)), kBlockSize, 0, list.startsEarly};
    const LaunchShape shape{dim3(list.count), list.threads,
                            static_cast<std::size_t>(list.forceBytes + sharedTableBytes(inputs)), slots > 0};
    dispatch<1, 3, 4>(layout.groupSize, [&](auto size) {
        constexpr int kSize = size.value;
        if (total != nullptr) {
            launchBlocks(startForces<kSize, EnergySums>, stream, bySlot, inputs, slots, total);
        } else {
            launchBlocks(startForces<kSize, NoSums>, stream, bySlot, inputs, slots, nullptr);
        }
        withPairForm<kSize>(inputs.form, [&]<PairForm Form>() {
            const bool wantsEnergies = total != nullptr && !inputs.context.virialOnly;
            launchBlocks(wantsEnergies ? sumTiles<kSize, Form.ewaldDegree, Form.lennardJones, EnergySums>
                                       : sumTiles<kSize, Form.ewaldDegree, Form.lennardJones, NoSums>,
                         stream, shape, inputs, list, total);
        });
    });
}

template void launchOnGpu(const Stream&, int, const PlaceShapes&);

}  // namespace lockstep
