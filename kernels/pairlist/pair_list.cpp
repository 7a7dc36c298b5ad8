#include "kernels/pairlist/pair_list.hpp"

#include <limits>

#include "kernels/device/launch.hpp"

namespace lockstep {

PairList::PairList(const Stream& stream, const AtomView& atoms, const System& system,
                   const Grouping& grouping, const ListPlan& plan, const CellGrid& grid)
    : stream_(stream),
      atoms_(atoms),
      plan_(plan),
      grid_(grid),
      box_(system.box),
      cellStarts_(stream, 2 * grid.count() + 1),
      spheres_(stream, atoms.layout.groups),
      extremes_(stream, 1) {
    std::vector<int> starts{0};
    std::vector<ExcludedGroup> exclusions;
    for (const std::vector<ExcludedGroup>& ofShape : findExcludedGroups(system.topology, grouping)) {
        exclusions.insert(exclusions.end(), ofShape.begin(), ofShape.end());
        starts.push_back(static_cast<int>(exclusions.size()));
    }
    exclusionStarts_ = Buffer(stream, starts);
    exclusions_ = Buffer(stream, exclusions);
    outer_.lengths = Buffer<RowLength>(stream, atoms.layout.groups);
    inner_.lengths = Buffer<RowLength>(stream, atoms.layout.groups);
}

void PairList::search(const StepContext& context) {
    const bool imagesByAnchor = atoms_.layout.groupSize > 1 && plan_.imaging != Imaging::PerPair;
    const float allowedReach = imagesByAnchor
                                   ? static_cast<float>(box_.smallestHeight() / 2 - plan_.outerRadius)
                                   : std::numeric_limits<float>::max();
    stream_.clear(extremes_.data(), 1);
    launch(stream_, atoms_.layout.groups,
           BoundGroups{atoms_, context, allowedReach, spheres_.data(), extremes_.data()});
    launch(stream_, static_cast<int>(cellStarts_.size()),
           FindCellStarts{atoms_.layout, grid_, spheres_.data(), cellStarts_.data()});
    if (const int longestRow = fillOuterRows(); longestRow > outer_.capacity) {
        makeRoom(longestRow);
        fillOuterRows();
    }
}

int PairList::fillOuterRows() {
    const SearchInputs inputs{.atoms = atoms_,
                              .grid = grid_,
                              .radius = static_cast<float>(plan_.outerRadius),
                              .heights = box_.heights().as<float>(),
                              .spheres = spheres_.data(),
                              .cellStarts = cellStarts_.data(),
                              .exclusionStarts = exclusionStarts_.data(),
                              .exclusions = exclusions_.data(),
                              .extremes = extremes_.data(),
                              .rows = outer_.view()};
    withRowFrame(atoms_.layout.groupSize, plan_.imaging,
                 [&]<class Frame>() { launch(stream_, atoms_.layout.groups, SearchRow<Frame>{inputs}); });
    return static_cast<int>(extremes_.fetch(stream_).front().longestRow);
}

void PairList::makeRoom(int longestRow) {
    constexpr int kEntriesPerCacheLine = 32;
    const int capacity =
        divideRoundingUp(longestRow + longestRow / 10, kEntriesPerCacheLine) * kEntriesPerCacheLine;
    const auto grow = [&](RowStorage& rows) {
        rows.entries = {};  // The old rows go first, so that both never need memory at once.
        rows.entries = {memoryOn(stream_.side()), static_cast<std::size_t>(capacity) * atoms_.layout.groups};
        rows.capacity = capacity;
    };
    grow(outer_);
    if (plan_.prunes()) {
        grow(inner_);
    }
}

void PairList::prune() {
    if (!plan_.prunes()) {
        return;
    }
    const PruneInputs inputs{atoms_, plan_.imaging, static_cast<float>(plan_.innerRadius), outer_.view(),
                             inner_.view()};
    if (!stream_.onDevice()) {
        pruneOnCpu(inputs);
    } else if constexpr (kWithCuda) {
        pruneOnGpu(stream_, inputs);
    }
}

}  // namespace lockstep
