#include "kernels/tiles/tile_list.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

/// A unit in which floats hold a tile's coordinates exactly. It follows from the input alone.
int unitExponentFor(const ListPlan& plan, const Grouping& grouping) {
    // Single atoms take less shared memory than groups, so their bricks are wider.
    const double radii = kRangeInRadii + (grouping.groupSize == 1 ? 1 : 0);
    const double range = std::max(radii * (plan.outerRadius + grouping.reach), 1.0);
    return static_cast<int>(std::ceil(std::log2(range))) - kExactBits;
}

/// Fitted on Hopper GPUs. A solvent with Lennard-Jones terms on all its atoms is nearly as slow as a solute,
/// except in a far shell.
float soluteCostFor(const ListPlan& plan, const Grouping& grouping) {
    return grouping.solventHasOuterLennardJones && plan.nearRadius == 0 ? 0.24F : 0.45F;
}

void requireFewImages(const ListPlan& plan, const Box& box) {
    if (plan.outerRadius > GroupImage::kMostBoxes / 2.0 * box.smallestHeight()) {
        throw Error(
            ExitCode::BadInput,
            fmt::format("a pair list of {:.3g} nm would span the box many times; give a smaller -nstlist",
                        plan.outerRadius));
    }
}

/// The slabs, columns and bricks. Partners lie on one side of a brick along z, so flat bricks have the
/// fewest.
Int3 partsOf(int bricks, const AtomView& atoms) {
    constexpr double kFlatness = 1.5;
    const Double3 size =
        timesEach(atoms.box.heights(), (atoms.domain.last - atoms.domain.first).as<double>()) *
        (1 / kTicksPerBox);
    const double width = std::cbrt(kFlatness * product(size) / bricks);
    const auto rounded = [&](double parts, int least) {
        return static_cast<int>(std::clamp<double>(std::round(parts), least, bricks));
    };
    const int slabs = rounded(size.x / width, 1);
    return {slabs, rounded(size.x * size.y / square(width), slabs), bricks};
}

}  // namespace

TileList::TileList(const Stream& stream, const AtomView& atoms, Region region, const System& system,
                   const Grouping& grouping, const ListPlan& plan, const CellGrid& grid, const Tiling& tiling)
    : stream_(stream),
      atoms_(atoms),
      plan_(plan),
      wanted_(tiling),
      soluteCost_(soluteCostFor(plan, grouping)),
      cells_(stream, atoms, region, grid),
      found_{grid},
      exclusions_(stream, findExcludedGroups(system.topology, grouping)),
      list_{.region = region,
            .unitExponent = unitExponentFor(plan, grouping),
            .nearRadius = grouping.groupSize == 3 ? static_cast<float>(plan.nearRadius) : 0},
      pruned_(stream, 1),
      prunedOnHost_(Memory::Pinned, 1),
      summary_(stream, 1),
      summaryOnHost_(Memory::Pinned, 1),
      drawn_(stream, 1) {
    requireFewImages(plan, system.box);
}

void TileList::startSearch(const StepContext& context) {
    const auto radius = static_cast<float>(plan_.outerRadius);
    found_ = cells_.find(context, longestExactReach(list_.unitExponent, radius));
    if (tiling_.bricks == 0) {
        const Layout& layout = atoms_.layout;
        const int rows =
            list_.region == Region::Interior ? layout.homeGroups : layout.groups - layout.homeGroups;
        tiling_ = chooseTiling(wanted_, gpu::capacity(), layout.groupSize, list_.region, rows);
        list_.laneLength = tiling_.laneLength;
        list_.threads = tiling_.threads;
        list_.startsEarly = tiling_.startsEarly;
    }
    queueSearch();
    stream_.copy(prunedOnHost_.data(), pruned_.data(), 1);
    stream_.clear(pruned_.data(), 1);
}

std::int64_t TileList::finishSearch() {
    while (!searchFits() || !sizePairKernel()) {
        queueSearch();
    }
    return 2 * entries_;
}

Bricks TileList::prepareBricks() {
    // Some home groups lie just below the domain. They must not end up in one brick with the top of the halo.
    const Domain& domain = atoms_.domain;
    const Ticks outside = domain.first - domain.last - Ticks{1, 1, 1};
    Bricks bricks{partsOf(tiling_.bricks, atoms_),
                  domain.first - Ticks{outside.x / 8, outside.y / 8, outside.z / 8}};
    const std::size_t bins = std::size_t{Bricks::kBins} * (1 + bricks.parts.x + bricks.parts.y);
    firstBins_.reserve(stream_, std::size_t{3} * tiling_.bricks);
    histograms_.reserve(stream_, bins);
    weights_.reserve(stream_, found_.groups);
    stream_.clear(histograms_.data(), bins);
    bricks.firstBins = firstBins_.data();
    bricks.histograms = histograms_.data();
    bricks.weights = weights_.data();
    return bricks;
}

void TileList::queueSearch() {
    const TileSearch search{
        .atoms = atoms_,
        .cells = found_,
        .bricks = prepareBricks(),
        .radius = static_cast<float>(plan_.outerRadius),
        .sharedBytes = tiling_.sharedBytes,
        .soluteCost = soluteCost_,
        .queueLength = queueLength_,
        .exclusions = exclusions_.view(),
        .list = list_,
        .room = {list_.count, std::ssize(images_), std::ssize(segments_), std::ssize(outer_)},
        .summary = summary_.data()};
    stream_.clear(summary_.data(), 1);
    stream_.clear(tiles_.data(), list_.count);
    if constexpr (kWithCuda) {
        cutBricks(stream_, search);
        fillTiles(stream_, search);
        searchTiles(stream_, search);
    }
    stream_.copy(summaryOnHost_.data(), summary_.data(), 1);
}

bool TileList::searchFits() {
    stream_.synchronize();
    const TileSummary& summary = *summaryOnHost_.data();
    constexpr int kBricksPerDense = 12;
    return !(summary.denseBricks * kBricksPerDense > tiling_.bricks && refine()) && !growToFit(summary);
}

bool TileList::refine() {
    const int bricks =
        wanted_.bricks > 0 ? tiling_.bricks : moreBricks(tiling_, gpu::capacity(), found_.groups);
    if (std::exchange(tiling_.bricks, bricks) == bricks) {
        return false;
    }
    list_.forceBytes = 0;
    return true;
}

/// Returns whether anything was too small.
bool TileList::growToFit(const TileSummary& summary) {
    bool grew = false;
    // The boundary's thin bricks are often split, so its needs vary. To outgrow them costs another search.
    const auto spareOf = [&](std::int64_t size) { return list_.region == Region::Boundary ? size / 4 : 0; };
    const auto grow = [&](auto& buffer, std::int64_t size) {
        if (size > std::ssize(buffer)) {
            buffer.reserve(stream_, size + spareOf(size));
            grew = true;
        }
        return buffer.data();
    };
    entries_ = 0;
    std::int64_t largestPool = 0;
    for (const TileSummary::Pool& pool : summary.pools) {
        entries_ += pool.entries;
        largestPool = std::max(largestPool, pool.entries);
    }
    if (const std::int64_t tiles = tiling_.bricks + summary.wanted.tiles; tiles > list_.count) {
        // Every tile costs a block, so there are none to spare unless their number varies.
        list_.count = static_cast<int>(tiles + summary.wanted.tiles / 2 + spareOf(tiles) / 4);
        tiles_ = {stream_, static_cast<std::size_t>(list_.count)};
        list_.tiles = tiles_.data();
        grew = true;
    }
    list_.images = grow(images_, summary.wanted.images);
    list_.innerImages = grow(innerImages_, summary.wanted.images);
    list_.segments = grow(segments_, summary.wanted.segments);
    list_.outer = grow(outer_, largestPool * kEntryPools);

    if (const auto images = static_cast<int>(summary.mostImages); images > list_.mostImages) {
        const int fitting = firstAtLeast(tiling_.sharedBytes + 1, tiling_.sharedBytes, [&](int count) {
            return TileMemory{atoms_.layout.groupSize}.forLists(count + 1);
        });
        list_.mostImages = std::min(images + images / 8, fitting);
        inner_ = {};  // Graphs hold that size, and notice a change only by a new buffer.
        grew = true;
    }
    if (const auto candidates = static_cast<int>(summary.longestQueue); candidates > queueLength_) {
        queueLength_ = std::min(candidates + candidates / 4, list_.mostImages);
        grew = true;
    }
    if (!grew) {
        inner_.reserve(stream_, summary.wanted.batches * (list_.laneLength + 1) * kBatchLanes + kReadAhead);
        list_.inner = inner_.data();
    }
    return grew;
}

/// It goes by the prunings since the last search, or by a trial if the bricks are new.
bool TileList::sizePairKernel() {
    const auto bytes =
        static_cast<int>((list_.forceBytes == 0 ? tryPruning() : *prunedOnHost_.data()).mostBytes);
    if (bytes + bytes / 16 > tiling_.sharedBytes && refine()) {
        return false;
    }
    // A tile that overflows now and then takes a few more passes. That costs a lone domain far less than
    // capturing its long graphs again.
    const bool overflows = bytes > list_.forceBytes;
    const bool persists = std::exchange(overflowed_, overflows && list_.forceBytes > 0) && overflows;
    const bool mayStay = !tiling_.setting.hasHalo && !persists && bytes - bytes / 16 < list_.forceBytes;
    if (const int least = std::clamp(bytes + bytes / 32, kLeastSharedBytes, tiling_.sharedBytes);
        least > list_.forceBytes && !mayStay) {
        list_.forceBytes = std::clamp(bytes + bytes / 8, least, tiling_.sharedBytes);
        pruned_ = {stream_, 1};  // A new buffer, for the graphs to notice.
        if (list_.region == Region::Interior) {
            gpu::cacheSplit =
                cacheSplitFor(tiling_, gpu::capacity(), atoms_.layout.groupSize, list_.forceBytes);
        }
    }
    return true;
}

void TileList::prune() {
    if constexpr (kWithCuda) {
        pruneTiles(stream_, atoms_, list_, static_cast<float>(plan_.innerRadius), pruned_.data());
    }
}

PruneSummary TileList::tryPruning() {
    prune();
    const PruneSummary summary = pruned_.fetch(stream_).front();
    stream_.clear(pruned_.data(), 1);
    return summary;
}

std::int64_t TileList::countPruned() {
    work_ = 2 * pruned_.fetch(stream_).front().entries;
    return work_;
}

std::vector<WorkSample> TileList::sampleWork(int count) {
    if (count == 0) {
        return {};
    }
    const double probability = std::min(2.0 * count / static_cast<double>(work_), 1.0);
    const int room = 2 * count + 64;
    corners_.reserve(stream_, room);
    stream_.clear(drawn_.data(), 1);
    if constexpr (kWithCuda) {
        sampleTiles(stream_, list_,
                    {atoms_, static_cast<float>(probability), corners_.data(), room, drawn_.data()});
    }
    std::vector<WorkSample> samples;
    for (const Ticks corner : corners_.fetch(stream_, std::min(drawn_.fetch(stream_).front(), room))) {
        samples.push_back({corner, static_cast<float>(2 / probability)});
    }
    // The GPU stores them in any order.
    std::ranges::sort(samples, {}, [](const WorkSample& sample) {
        return std::array{sample.corner.x, sample.corner.y, sample.corner.z};
    });
    return samples;
}

}  // namespace lockstep
