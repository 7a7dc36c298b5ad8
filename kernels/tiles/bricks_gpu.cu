// Cuts a rank's space into bricks with about the same number of pairs each.
#include "kernels/tiles/cell_block.hpp"
#include "kernels/tiles/tile_inputs.hpp"
#include "kernels/tiles/warp.cuh"

namespace lockstep {
namespace {

/// The time of an entry, relative to one between two solvent groups.
__device__ float entryCost(const TileSearch& search, int place, Zone zone) {
    const Layout& layout = search.atoms.layout;
    const int solutes = (layout.isSolute(place) ? 1 : 0) + (isSolute(zone) ? 1 : 0);
    // Most pairs of two halo groups are other ranks' work.
    const float share = place >= layout.homeGroups && isHalo(zone) ? 0.25F : 1;
    return share * (1 + search.soluteCost * static_cast<float>(solutes));
}

/// Estimates the work of a row from the number of groups in the cells above it. Lane `lane` of `lanes` takes
/// a share of the columns. The result is positive if the row may have an entry.
__device__ float workOf(const TileSearch& search, int place, int lane, int lanes) {
    const GroupCells::View& cells = search.cells;
    const Sphere own = cells.spheres[place];
    const float range = search.radius + own.reach + cells.longestReach() + kSearchSlack;
    const Unwrapped anchor = ticksOf(own.centre()).as<std::int64_t>();
    const Unwrapped ticks = ticksAcross(range, search.atoms);
    const CellBlock block(cells.grid,
                          anchor - Unwrapped{ticks.x, ticks.y, ticksAcross(kSearchSlack, search.atoms).z},
                          anchor + ticks);
    const bool needsHalo = search.list.region == Region::Boundary && place < search.atoms.layout.homeGroups;

    float work = 0;
    for (int index = lane; index < block.runs(); index += lanes) {
        const CellRun run = block.run(index);
        // The column's height within the half sphere. Even a column outside it may hold a partner.
        const Float3 apart = search.atoms.metric().nmPerTick.rowTimes(
            Unwrapped{run.middleX - anchor.x, run.middleY - anchor.y, 0}.as<float>());
        const float height = std::sqrt(std::fmax(1 - squaredLength(apart) / square(search.radius), 1e-4F));
        for (int zone = needsHalo ? kHomeZones : 0; zone < cells.zones; ++zone) {
            const auto [begin, end] = cells.placesIn(static_cast<Zone>(zone), run);
            work +=
                static_cast<float>(end - begin) * height * entryCost(search, place, static_cast<Zone>(zone));
        }
    }
    return work * static_cast<float>(ticks.z) / static_cast<float>(block.depth());
}

__device__ void addToHistogram(const TileSearch& search, int level, int place, int weight) {
    const Bricks& bricks = search.bricks;
    const Ticks offset = ticksOf(search.cells.spheres[place].centre()) - bricks.start;
    const auto binAlong = [&](int axis) { return static_cast<int>(offset[axis] >> (32 - Bricks::kBinBits)); };
    int parent = 0;
    for (int above = 0; above < level; ++above) {
        const int first = bricks.firstChild(above, parent);
        parent = first + firstAtLeast(binAlong(above) + 1, bricks.firstChild(above, parent + 1) - first - 1,
                                      [&](int child) { return bricks.firstBin(above, first + child + 1); });
    }
    addAtomically(bricks.histogram(level, parent)[binAlong(level)], weight);
}

constexpr int kWeighingLanes = 4;

__global__ void weighRows(const __grid_constant__ TileSearch search) {
    const int place = globalThread() / kWeighingLanes;
    const int lane = globalThread() % kWeighingLanes;
    const bool isRow = place < search.cells.groups;
    const float work = sumOverLanes(isRow ? workOf(search, place, lane, kWeighingLanes) : 0, kWeighingLanes);
    if (isRow && lane == 0) {
        search.bricks.weights[place] = static_cast<int>(std::ceil(work));
        addToHistogram(search, 0, place, search.bricks.weights[place]);
    }
}

__global__ void fillHistograms(const __grid_constant__ TileSearch search, int level) {
    if (const int place = globalThread(); place < search.cells.groups) {
        addToHistogram(search, level, place, search.bricks.weights[place]);
    }
}

/// A warp cuts one parent, and gives each child work in proportion to its bricks.
__global__ void cutParents(Bricks bricks, int level) {
    __shared__ float below[Bricks::kBins + 1];
    const int lane = static_cast<int>(threadIdx.x);
    const int parent = static_cast<int>(blockIdx.x);
    std::array<float, Bricks::kBins / kWarpSize> bins{};
#pragma unroll
    for (int turn = 0; turn < std::ssize(bins); ++turn) {
        bins[turn] = static_cast<float>(bricks.histogram(level, parent)[turn * kWarpSize + lane]);
    }
    float total = 0;
#pragma unroll
    for (int turn = 0; turn < std::ssize(bins); ++turn) {
        const float upToHere = total + sumUpToLane(bins[turn]);
        below[turn * kWarpSize + lane] = upToHere - bins[turn] / 2;
        total = __shfl_sync(kWholeWarp, upToHere, kWarpSize - 1);
    }
    __syncwarp();

    const auto firstBrick = [&](int part) {
        for (int deeper = level + 1; deeper < 3; ++deeper) {
            part = bricks.firstChild(deeper, part);
        }
        return static_cast<float>(part);
    };
    const int first = bricks.firstChild(level, parent);
    const int end = bricks.firstChild(level, parent + 1);
    for (int child = first + lane; child < end; child += kWarpSize) {
        const float wanted =
            total * ((firstBrick(child) - firstBrick(first)) / (firstBrick(end) - firstBrick(first)));
        // Bisection never gives a smaller bin for a larger `wanted`, so bricks cannot overlap.
        bricks.firstBin(level, child) = child == first ? 0 : firstAtLeast(1, Bricks::kBins, [&](int bin) {
            return below[bin] >= wanted ? 1 : 0;
        });
    }
}

}  // namespace

void cutBricks(const Stream& stream, const TileSearch& search) {
    for (int level = 0; level < 3; ++level) {
        if (level == 0) {
            launchThreads(weighRows, stream, std::int64_t{search.cells.groups} * kWeighingLanes, search);
        } else {
            launchThreads(fillHistograms, stream, search.cells.groups, search, level);
        }
        launchBlocks(cutParents, stream, {dim3(search.bricks.parentsOf(level)), kWarpSize}, search.bricks,
                     level);
    }
}

}  // namespace lockstep
