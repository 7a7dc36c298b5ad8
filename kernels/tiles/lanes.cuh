// Visits the inner list straight from global memory, for work that is too rare to load tiles for.
#pragma once

#include "kernels/tiles/tiles.hpp"
#include "kernels/tiles/warp.cuh"

namespace lockstep {

/// A thread's share of a lane.
struct LaneShare {
    const GroupImage* images;
    const ListWord* head;
    int first, stride;
    PairKind kind;

    [[nodiscard]] __device__ GroupImage group() const { return images[head->image()]; }
    /// Calls `body(partner, exclusions)`.
    __device__ void forEachPartner(const auto& body) const {
        for (int entry = first; entry < static_cast<int>(head->detail()); entry += stride) {
            const ListWord word = head[(entry + 1) * kBatchLanes];
            body(images[word.image()], word.detail());
        }
    }
};

/// A launch of this shape calls `forEachLane`.
inline LaunchShape shapeForLanes(const Tiles& list) {
    constexpr int kEnoughBlocks = 4096;
    return {dim3(list.count, std::clamp(kEnoughBlocks / std::max(list.count, 1), 1, 32))};
}

/// Calls `body(LaneShare)` for the lanes of the first `kinds` kinds of lane, each divided among `shares`
/// threads.
__device__ void forEachLane(const Tiles& list, int kinds, int shares, const auto& body) {
    const Tile& tile = list.tiles[blockIdx.x];
    const int warp = static_cast<int>(blockIdx.y) * warpsInBlock() + warpInBlock();
    for (int kind = 0; kind < kinds; ++kind) {
        const int items = divideRoundingUp(tile.lanes[kind], kBatchLanes) * shares;
        for (int item = warp; item < items; item += static_cast<int>(gridDim.y) * warpsInBlock()) {
            if (const int lane = item / shares * kBatchLanes + laneInWarp(); lane < tile.lanes[kind]) {
                body(LaneShare{list.innerImages + tile.firstImage, list.laneAt(tile.firstBatch[kind], lane),
                               item % shares, shares, static_cast<PairKind>(kind % kPairKinds)});
            }
        }
    }
}

}  // namespace lockstep
