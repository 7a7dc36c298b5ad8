#include "kernels/pairlist/pair_list.hpp"

#include <limits>

#include "kernels/device/launch.hpp"

namespace lockstep {
namespace {

/// Returns whether `capacity` was too small. Rows seldom outgrow the slack that it then gets.
bool growToFit(int& capacity, std::uint64_t longestRow) {
    constexpr int kEntriesPerCacheLine = 32;
    const auto longest = static_cast<int>(longestRow);
    if (longest <= capacity) {
        return false;
    }
    capacity = divideRoundingUp(longest + longest / 16, kEntriesPerCacheLine) * kEntriesPerCacheLine;
    return true;
}

}  // namespace

PairList::PairList(const Stream& stream, const AtomView& atoms, Region region, const System& system,
                   const Grouping& grouping, const ListPlan& plan, const CellGrid& grid)
    : stream_(stream),
      atoms_(atoms),
      region_(region),
      plan_(plan),
      grid_(grid),
      grouping_(grouping),
      boxMayShear_(system.dynamics.barostat.shears()),
      exclusions_(stream, findExcludedGroups(system.topology, grouping)),
      cellStarts_(stream,
                  1 + (region == Region::Interior ? grid.index(Zone::HaloSolute, 0, 0, 0) : grid.count())),
      summary_(stream, 1),
      work_(stream, 1) {}

std::int64_t PairList::search(const StepContext& context) {
    if (const PbcMode pbcMode = pbcModeFor(plan_, atoms_.box, grouping_, boxMayShear_); pbcMode != pbcMode_) {
        pbcMode_ = pbcMode;
        dropRows();
    }
    const SearchSummary summary = fillOuterRows(context);
    const bool soluteGrew = growToFit(capacity_.solute, summary.longestRow[0]);
    if (growToFit(capacity_.solvent, summary.longestRow[1]) || soluteGrew) {
        dropRows();
        fillOuterRows(context);
    }
    return summary.entries;
}

void PairList::dropRows() {
    outer_ = {};
    inner_ = {};
}

SearchSummary PairList::fillOuterRows(const StepContext& context) {
    const auto makeRoom = [&](RowStorage& rows, int count) {
        rows.entries.reserve(stream_, viewOf(rows).offsetOf(count));
        rows.lengths.reserve(stream_, count);
    };
    makeRoom(outer_, rowCount());
    makeRoom(inner_, plan_.prunes() ? rowCount() : 0);
    spheres_.reserve(stream_, rowCount());

    const bool imagesByAnchor = atoms_.layout.groupSize > 1 && pbcMode_ != PbcMode::PerPair;
    const float allowedReach = imagesByAnchor
                                   ? static_cast<float>(atoms_.box.smallestHeight() / 2 - plan_.outerRadius)
                                   : std::numeric_limits<float>::max();
    stream_.clear(summary_.data(), 1);
    launch(stream_, rowCount(), BoundGroups{atoms_, context, allowedReach, spheres_.data(), summary_.data()});
    launch(stream_, static_cast<int>(cellStarts_.size()),
           FindCellStarts{atoms_.layout, rowCount(), grid_, spheres_.data(), cellStarts_.data()});

    const SearchInputs inputs{.atoms = atoms_,
                              .region = region_,

                              .grid = grid_,
                              .radius = static_cast<float>(plan_.outerRadius),
                              .heights = atoms_.box.heights().as<float>(),
                              .spheres = spheres_.data(),
                              .cellStarts = cellStarts_.data(),
                              .exclusions = exclusions_.view(),
                              .summary = summary_.data(),
                              .rows = viewOf(outer_)};
    if (!stream_.onDevice()) {
        searchOnCpu(inputs);
    } else if constexpr (kWithCuda) {
        searchOnGpu(stream_, inputs);
    }
    return summary_.fetch(stream_).front();
}

void PairList::prune() {
    if (!plan_.prunes()) {
        return;
    }
    const PruneInputs inputs{atoms_, static_cast<float>(plan_.innerRadius), viewOf(outer_), viewOf(inner_)};
    if (!stream_.onDevice()) {
        pruneOnCpu(inputs);
    } else if constexpr (kWithCuda) {
        pruneOnGpu(stream_, inputs);
    }
}

std::int64_t PairList::countWork() {
    stream_.clear(work_.data(), 1);
    launchSumming(stream_, rowCount(), CountEntries{rows()}, work_.data());
    return work_.fetch(stream_).front().values[0];
}

std::vector<WorkSample> PairList::sampleWork(int count) {
    samples_.reserve(stream_, count);
    launch(stream_, count,
           SampleEntries{atoms_, rows(), 1.0 * rowCount() / std::max(count, 1), samples_.data()});
    return samples_.fetch(stream_, count);
}

}  // namespace lockstep
