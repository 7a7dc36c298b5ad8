// Turns each brick into tiles: one as a rule, and several if it is too wide for exact coordinates or too
// dense for the shared memory.
#include "kernels/tiles/cell_block.hpp"
#include "kernels/tiles/tile_inputs.hpp"
#include "kernels/tiles/warp.cuh"

namespace lockstep {
namespace {

constexpr int kFillThreads = 512;

/// The points from `low` to `high`, both included. It has no initialisers, so that it can be in shared
/// memory.
struct Extent {
    std::array<long long, 3> low, high;

    [[nodiscard]] __device__ Unwrapped lowCorner() const { return {low[0], low[1], low[2]}; }
    [[nodiscard]] __device__ Unwrapped highCorner() const { return {high[0], high[1], high[2]}; }
    [[nodiscard]] __device__ bool holds(Unwrapped point) const {
        return point.x >= low[0] && point.x <= high[0] && point.y >= low[1] && point.y <= high[1] &&
               point.z >= low[2] && point.z <= high[2];
    }
    [[nodiscard]] __device__ Extent widened(Unwrapped down, Unwrapped up) const {
        return {{low[0] - down.x, low[1] - down.y, low[2] - down.z},
                {high[0] + up.x, high[1] + up.y, high[2] + up.z}};
    }
};

/// The order of a brick's images.
enum Role { SoluteRow, SolutePartner, SolventRow, SolventPartner, Roles };

struct FillState {
    /// Each bisection halves one of three edges of at most 2^32 ticks.
    std::array<Extent, 3 * 32 + 1> stack;
    Extent rows;    ///< Of their anchors.
    int reachBits;  ///< Their longest reach, as a float.
    std::array<int, Roles> counts, filled;
    std::int64_t firstImage;
};

class BrickFill {
public:
    __device__ BrickFill(const TileSearch& search, FillState& state) : search_(search), state_(state) {}

    __device__ void run() {
        if (threadIdx.x == 0) {
            state_.stack[0] = ownBrick();
        }
        __syncthreads();
        bool isWhole = true;
        for (int waiting = 1; waiting > 0; isWhole = false) {
            boundRows(state_.stack[waiting - 1]);
            rows_ = state_.rows;
            --waiting;
            if (rows_.low[0] <= rows_.high[0]) {
                reach_ = __int_as_float(state_.reachBits);
                if (const float excess = widthOverAllowed(); excess > 1) {
                    // A brick that is far too wide has empty space, and more bricks would not help.
                    isDense_ = isDense_ || (isWhole && excess < 1.3F);
                    bisectInto(waiting);
                    waiting += 2;
                } else {
                    makeTiles();
                }
            }
            __syncthreads();
        }
        if (isDense_ && threadIdx.x == 0) {
            addAtomically(search_.summary->denseBricks, 1);
        }
    }

private:
    [[nodiscard]] __device__ Extent ownBrick() const {
        const Bricks& bricks = search_.bricks;
        Extent brick{};
        int part = static_cast<int>(blockIdx.x);
        for (int level = 2; level >= 0; --level) {
            const int parent = bricks.parentOf(level, part);
            const bool isLast = part + 1 == bricks.firstChild(level, parent + 1);
            const auto ticksAt = [&](long long bin) {
                return bricks.start[level] + (bin << (32 - Bricks::kBinBits));
            };
            brick.low[level] = ticksAt(bricks.firstBin(level, part));
            brick.high[level] = ticksAt(isLast ? Bricks::kBins : bricks.firstBin(level, part + 1)) - 1;
            part = parent;
        }
        return brick;
    }

    /// Whole warps call `body(isInside, isSolute, place, anchor, reach)` for the images in `extent` and a few
    /// more. The lanes of a warp are all solute or all solvent.
    __device__ void forEachImageIn(const Extent& extent, const auto& body) const {
        const GroupCells::View& cells = search_.cells;
        const CellBlock block(cells.grid, extent.lowCorner(), extent.highCorner());
        const int items = block.runs() * cells.zones;
        constexpr int kWarps = kFillThreads / kWarpSize;
        for (int firstItem = warpInBlock(); firstItem < items; firstItem += kFillThreads) {
            // Each lane looks up one run of cells, and then the warp takes them in turn.
            const int item = firstItem + laneInWarp() * kWarps;
            const auto zone = static_cast<Zone>(min(item / block.runs(), cells.zones - 1));
            const CellRun run = block.run(item % block.runs());
            const auto [ownBegin, ownEnd] = cells.placesIn(zone, run);
            for (unsigned lanes = __ballot_sync(kWholeWarp, item < items && ownBegin < ownEnd); lanes != 0;
                 lanes &= lanes - 1) {
                const auto ofRun = [&](int value) {
                    return __shfl_sync(kWholeWarp, value, __ffs(static_cast<int>(lanes)) - 1);
                };
                const int end = ofRun(ownEnd);
                const bool areSolutes = ofRun(isSolute(zone) ? 1 : 0) != 0;
                const Unwrapped shift =
                    Unwrapped{ofRun(run.image.x), ofRun(run.image.y), ofRun(run.image.z)} *
                    (std::int64_t{1} << 32);
                for (int first = ofRun(ownBegin); first < end; first += kWarpSize) {
                    const int place = min(first + laneInWarp(), end - 1);
                    const Sphere sphere = cells.spheres[place];
                    const Unwrapped anchor = ticksOf(sphere.centre()).as<std::int64_t>() + shift;
                    body(first + laneInWarp() < end && extent.holds(anchor), areSolutes, place, anchor,
                         sphere.reach);
                }
            }
        }
    }

    __device__ void boundRows(const Extent extent) {
        if (threadIdx.x == 0) {
            state_.rows = {{LLONG_MAX, LLONG_MAX, LLONG_MAX}, {LLONG_MIN, LLONG_MIN, LLONG_MIN}};
            state_.reachBits = 0;
            state_.counts = state_.filled = {};
        }
        __syncthreads();
        // Offsets within a brick fit 32 bits, which a warp reduces faster.
        const Unwrapped corner = extent.lowCorner();
        Ticks low{UINT32_MAX, UINT32_MAX, UINT32_MAX};
        Ticks high;
        float longest = -1;
        forEachImageIn(extent,
                       [&](bool isInside, bool /*isSolute*/, int place, Unwrapped anchor, float reach) {
                           if (isInside && search_.bricks.weights[place] > 0) {
                               const Ticks offset = (anchor - corner).as<std::uint32_t>();
                               low = {min(low.x, offset.x), min(low.y, offset.y), min(low.z, offset.z)};
                               high = {max(high.x, offset.x), max(high.y, offset.y), max(high.z, offset.z)};
                               longest = fmaxf(longest, reach);
                           }
                       });
        longest = largestOfWarp(longest);
#pragma unroll
        for (int axis = 0; axis < 3; ++axis) {
            const long long least = corner[axis] + ~largestOfWarp(~low[axis]);
            const long long most = corner[axis] + largestOfWarp(high[axis]);
            if (laneInWarp() == 0 && longest >= 0) {
                atomicMin(&state_.rows.low[axis], least);
                atomicMax(&state_.rows.high[axis], most);
                atomicMax(&state_.reachBits, __float_as_int(longest));
            }
        }
        __syncthreads();
    }

    [[nodiscard]] __device__ Unwrapped middle() const {
        const Unwrapped sum = rows_.lowCorner() + rows_.highCorner();
        return {sum.x >> 1, sum.y >> 1, sum.z >> 1};
    }

    /// In nm, of the rectangular box around the anchors of the rows.
    [[nodiscard]] __device__ Float3 halfWidths() const {
        const Triangle<float> scale = search_.atoms.metric().nmPerTick;
        const Triangle<float> magnitudes{scale.xx,        fabsf(scale.yx), scale.yy,
                                         fabsf(scale.zx), fabsf(scale.zy), scale.zz};
        return magnitudes.rowTimes((rows_.highCorner() - rows_.lowCorner()).as<float>() * 0.5F);
    }

    [[nodiscard]] __device__ float widthOverAllowed() const {
        const Float3 half = halfWidths();
        const float allowed =
            roomForRows(search_.list.unitExponent, search_.radius, search_.cells.longestReach());
        return fmaxf(half.x, fmaxf(half.y, half.z)) / fmaxf(allowed, kSearchSlack);
    }

    __device__ void bisectInto(int index) {
        if (threadIdx.x == 0) {
            const Float3 ticks = (rows_.highCorner() - rows_.lowCorner()).as<float>();
            const Float3 perNm = search_.atoms.metric().ticksPerNmOfHeight();
            const Float3 edges{ticks.x / perNm.x, ticks.y / perNm.y, ticks.z / perNm.z};
            const int axis = edges.x >= fmaxf(edges.y, edges.z) ? 0 : edges.y >= edges.z ? 1 : 2;
            state_.stack[index] = state_.stack[index + 1] = rows_;
            state_.stack[index].high[axis] = middle()[axis];
            state_.stack[index + 1].low[axis] = middle()[axis] + 1;
        }
    }

    /// Adds the images of each role to `counts`, and calls `body(role, index in that role, image)` for each.
    __device__ void countImages(std::array<int, Roles>& counts, const auto& body) const {
        const float range = search_.radius + reach_ + kSearchSlack;
        const Unwrapped ticks = ticksAcross(range + search_.cells.longestReach(), search_.atoms);
        const Extent around =
            rows_.widened({ticks.x, ticks.y, ticksAcross(kSearchSlack, search_.atoms).z}, ticks);
        const Triangle<float> scale = search_.atoms.metric().nmPerTick;
        const Float3 half = halfWidths();
        forEachImageIn(around, [&](bool isInside, bool isSolute, int place, Unwrapped anchor, float reach) {
            const Float3 point = scale.rowTimes((anchor - middle()).as<float>());
            const Float3 gap{fmaxf(fabsf(point.x) - half.x, 0), fmaxf(fabsf(point.y) - half.y, 0),
                             fmaxf(fabsf(point.z) - half.z, 0)};
            const bool isRow = isInside && rows_.holds(anchor) && search_.bricks.weights[place] > 0;
            const bool isPartner = isInside && !isRow && squaredLength(gap) <= square(range + reach);
            const auto take = [&](Role role, bool isTaken) {
                const Vote vote = voteOfWarp(isTaken);
                const int first = takeForWarp(counts[role], vote.total);
                if (isTaken) {
                    body(role, first + vote.before, GroupImage::at(place, anchor));
                }
            };
            take(isSolute ? SoluteRow : SolventRow, isRow);
            take(isSolute ? SolutePartner : SolventPartner, isPartner);
        });
    }

    /// Returns where `count` more images go, or -1 if there is no room. The whole block must call it.
    __device__ std::int64_t takeImages(int count) {
        __syncthreads();
        if (threadIdx.x == 0) {
            state_.firstImage = takeAtomically(search_.summary->wanted.images, count);
        }
        __syncthreads();
        return state_.firstImage + count <= search_.room.images ? state_.firstImage : -1;
    }

    __device__ void makeTiles() {
        countImages(state_.counts, [](Role, int, GroupImage) {});
        __syncthreads();
        const std::array<int, Roles> counts = state_.counts;
        const int solutes = counts[SoluteRow] + counts[SolutePartner];
        const int images = solutes + counts[SolventRow] + counts[SolventPartner];
        const Section solute{0, counts[SoluteRow], 0, solutes};
        const Section solvent{solutes, solutes + counts[SolventRow], solutes, images};
        const std::int64_t first = images > 1 ? takeImages(images) : -1;
        if (first < 0) {
            return;
        }
        countImages(state_.filled, [&](Role role, int index, GroupImage image) {
            const Section section = role < SolventRow ? solute : solvent;
            search_.list.images[first + (role % 2 == 0 ? section.begin : section.endOfRows) + index] = image;
        });
        __syncthreads();
        const Tile whole{first, solute, solvent};
        if (fits(images, 1)) {
            addTile(whole);
        } else {
            split(whole);
        }
    }

    [[nodiscard]] __device__ bool fits(int images, int times) const {
        return TileMemory{search_.atoms.layout.groupSize}.forLists(images) <= search_.sharedBytes / times;
    }

    /// Makes a tile of each share of the rows with each share of the partners.
    __device__ void split(const Tile& whole) {
        isDense_ = true;
        const auto rowsIn = [&](int shares) {
            return divideRoundingUp(whole.solute.rows(), shares) +
                   divideRoundingUp(whole.solvent.rows(), shares);
        };
        const auto partnersIn = [&](int shares) {
            return divideRoundingUp(whole.solute.size(), shares) +
                   divideRoundingUp(whole.solvent.size(), shares);
        };
        int rowShares = 1;
        int partnerShares = 1;
        while (!fits(rowsIn(rowShares), 2)) {
            ++rowShares;
        }
        while (!fits(rowsIn(rowShares) + partnersIn(partnerShares), 1)) {
            ++partnerShares;
        }

        for (int part = 0; part < rowShares * partnerShares; ++part) {
            // A part takes every n-th image, so that all get about the same work.
            const int rowShare = part / partnerShares;
            const int partnerShare = part % partnerShares;
            const auto sectionOf = [&](Section from, int begin) {
                const int endOfRows = begin + divideRoundingUp(from.rows() - rowShare, rowShares);
                return Section{begin, endOfRows, endOfRows,
                               endOfRows + divideRoundingUp(from.size() - partnerShare, partnerShares)};
            };
            Tile tile{.solute = sectionOf(whole.solute, 0)};
            tile.solvent = sectionOf(whole.solvent, tile.solute.end);
            tile.firstImage = tile.solute.rows() + tile.solvent.rows() > 0 ? takeImages(tile.images()) : -1;
            if (tile.firstImage < 0) {
                continue;
            }
            for (int image = static_cast<int>(threadIdx.x); image < tile.images(); image += kFillThreads) {
                const Section to = image < tile.solute.end ? tile.solute : tile.solvent;
                const int from =
                    (image < tile.solute.end ? whole.solute : whole.solvent).begin +
                    (image < to.endOfRows ? rowShare + (image - to.begin) * rowShares
                                          : partnerShare + (image - to.endOfRows) * partnerShares);
                search_.list.images[tile.firstImage + image] = search_.list.images[whole.firstImage + from];
            }
            __syncthreads();
            addTile(tile);
        }
    }

    /// Its images must be in place.
    __device__ void addTile(Tile tile) {
        if (threadIdx.x != 0) {
            return;
        }
        TileSummary& summary = *search_.summary;
        const GroupImage row = search_.list.images[tile.firstImage + tile.firstRow()];
        const Unwrapped anchor = row.unwrap(search_.cells.spheres[row.place].centre());
        tile.centre = search_.atoms.metric().nmPerTick.rowTimes((middle() - anchor).as<float>());
        const std::int64_t firstSegment = takeAtomically(summary.wanted.segments, tile.mostSegments());
        // Further tiles of a brick come last, so that the first ones make whole waves.
        const std::int64_t index = std::exchange(isFirstTile_, false)
                                       ? blockIdx.x
                                       : gridDim.x + takeAtomically(summary.wanted.tiles, 1);
        raiseAtomically(summary.mostImages, tile.images());
        if (index < search_.room.tiles && firstSegment + tile.mostSegments() <= search_.room.segments) {
            tile.firstSegment = static_cast<int>(firstSegment);
            search_.list.tiles[index] = tile;
        }
    }

    const TileSearch& search_;
    FillState& state_;
    Extent rows_{};
    float reach_ = 0;
    bool isFirstTile_ = true;
    bool isDense_ = false;
};

__global__ void __launch_bounds__(kFillThreads) fillBricks(const __grid_constant__ TileSearch search) {
    __shared__ FillState state;
    BrickFill(search, state).run();
}

}  // namespace

void fillTiles(const Stream& stream, const TileSearch& search) {
    launchBlocks(fillBricks, stream, {dim3(search.bricks.parts.z), kFillThreads}, search);
}

}  // namespace lockstep
