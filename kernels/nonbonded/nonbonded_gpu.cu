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

/// What the entries of one kind of lane compute.
template <int Size, PairForm Form, PairKind Kind, Shell InShell, class Total>
struct LaneWork {
    static constexpr int kLaneKind = laneKindOf(Kind, InShell);
    static constexpr bool kIsFar = InShell == Shell::Far;
    static constexpr PairForm kForm = kIsFar ? PairForm{0, Form.lennardJones} : Form;
    using Pair = GroupPair<Size, kForm, Kind, kIsFar>;

    /// Entries are fetched ahead of their use: several, if each takes only a few instructions.
    static constexpr int kAhead = Pair::kOwnMembers * Pair::kPartnerMembers == 1 && !Total::kActive ? 4 : 1;

    __device__ __forceinline__ static Pair pairOf(const PairInputs& inputs, const TileSums<Size>& tile,
                                                  const PairGroup<Size>& own, int image, ListWord entry,
                                                  Total& sums) {
        const PairGroup<Size> partner = tile.groupAt(image, Pair::kPartnerSolvent);
        if constexpr (kIsFar && Pair::kPartnerSolvent && Total::kActive) {
            // The entry's energy counts each atom of the solvent where it is.
            const GroupPair<Size, kForm, Kind> forEnergies(inputs, tile.table(), own, partner, 0, sums);
            NoSums none;
            return {inputs, tile.table(), own, partner, 0, none};
        } else {
            return {inputs, tile.table(), own, partner, kIsFar ? 0 : entry.detail(), sums};
        }
    }
};

/// The head of a lane and its first entries.
template <int Ahead>
struct LaneStart {
    static_assert(2 * Ahead * kBatchLanes <= kReadAhead);

    ListWord head;
    std::array<ListWord, Ahead> entries;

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

template <class Work, int Size, class Total, class Pair = Work::Pair>
__device__ __forceinline__ LaneSums<Pair::kOwnMembers> sumLane(const PairInputs& inputs,
                                                               const TileSums<Size>& tile,
                                                               const TilePass& pass, const ListWord* words,
                                                               LaneStart<Work::kAhead> start, Total& sums) {
    constexpr int kAhead = Work::kAhead;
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
        const Pair pair = Work::pairOf(inputs, tile, own, partner, entry, sums);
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
template <int Size, PairForm Form, PairKind Kind, Shell InShell, class Total>
__device__ __forceinline__ void sumBatches(const PairInputs& inputs, const Tiles& list, const TilePass& pass,
                                           int& batch, Total& sums) {
    using Work = LaneWork<Size, Form, Kind, InShell, Total>;
    const int lanes = list.tiles[blockIdx.x].lanes[Work::kLaneKind];
    const int first = list.tiles[blockIdx.x].firstBatch[Work::kLaneKind];
    const int batches = divideRoundingUp(lanes, kBatchLanes);
    const auto laneIn = [&](int index) { return list.laneAt(first + min(index, batches - 1), laneInWarp()); };
    if (batch < batches) {
        LaneStart<Work::kAhead> start(laneIn(batch));
        const TileSums<Size> tile(inputs, pass.images());
        for (; batch < batches; batch += warpsInBlock()) {
            ptx::prefetch(laneIn(batch + warpsInBlock()) + min(laneInWarp(), list.laneLength) * kBatchLanes -
                          laneInWarp());
            LaneSums<Work::Pair::kOwnMembers> own;
            if (batch * kBatchLanes + laneInWarp() < lanes) {
                own = sumLane<Work>(inputs, tile, pass, laneIn(batch), start, sums);
            }
            __syncwarp();
            start = LaneStart<Work::kAhead>(laneIn(batch + warpsInBlock()));  // It arrives during the adds.
            if (own.image >= 0) {
                tile.addInTurns(own.image, own.forces);
            }
        }
    }
    batch -= batches;
}

template <int Size, PairForm Form, Shell InShell, class Total>
__device__ __forceinline__ void sumShell(const PairInputs& inputs, const Tiles& list, const TilePass& pass,
                                         int& batch, Total& sums) {
    sumBatches<Size, Form, PairKind::SoluteSolute, InShell>(inputs, list, pass, batch, sums);
    sumBatches<Size, Form, PairKind::SoluteSolvent, InShell>(inputs, list, pass, batch, sums);
    sumBatches<Size, Form, PairKind::SolventSolvent, InShell>(inputs, list, pass, batch, sums);
}

/// nvcc takes no struct as a template argument of a kernel.
template <int Size, int EwaldDegree, LennardJonesForm LennardJones, bool HasFarShell, class Total>
__global__ void LOCKSTEP_MOST_REGISTERS(pairRegisters(Size), mostPairThreads(Size))
    sumTiles(const __grid_constant__ PairInputs inputs, const __grid_constant__ Tiles list,
             EnergySums* total) {
    constexpr PairForm kForm{EwaldDegree, LennardJones, HasFarShell};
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
        sumShell<Size, kForm, Shell::Near>(inputs, list, pass, batch, sums);
        if constexpr (HasFarShell && Size == 3) {
            sumShell<Size, kForm, Shell::Far>(inputs, list, pass, batch, sums);
        }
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
            launchBlocks(
                wantsEnergies
                    ? sumTiles<kSize, Form.ewaldDegree, Form.lennardJones, Form.hasFarShell, EnergySums>
                    : sumTiles<kSize, Form.ewaldDegree, Form.lennardJones, Form.hasFarShell, NoSums>,
                stream, shape, inputs, list, total);
        });
    });
}

template void launchOnGpu(const Stream&, int, const PlaceShapes&);

}  // namespace lockstep
