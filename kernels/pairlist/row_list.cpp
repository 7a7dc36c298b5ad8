#include "kernels/pairlist/row_list.hpp"

#include <limits>

#include "kernels/core/random.hpp"

namespace lockstep {
namespace {

/// Returns whether `capacity` was too small. Rows seldom outgrow the slack that it then gets.
bool growToFit(int& capacity, int longestRow) {
    constexpr int kEntriesPerCacheLine = 16;
    const int longest = longestRow + kWidestPack;
    if (longest <= capacity) {
        return false;
    }
    capacity = divideRoundingUp(longest + longest / 8, kEntriesPerCacheLine) * kEntriesPerCacheLine;
    return true;
}

}  // namespace

RowList::RowList(const Stream& stream, const AtomView& atoms, Region region, const System& system,
                 const Grouping& grouping, const ListPlan& plan, const CellGrid& grid)
    : stream_(stream),
      atoms_(atoms),
      region_(region),
      plan_(plan),
      cells_(stream, atoms, region, grid),
      grouping_(grouping),
      boxMayShear_(system.dynamics.barostat.shears()),
      exclusions_(stream, findExcludedGroups(system.topology, grouping)) {}

void RowList::startSearch(const StepContext& context) {
    pbcMode_ = pbcModeFor(plan_, atoms_.box, grouping_, boxMayShear_);
    const bool imagesByAnchor = atoms_.layout.groupSize > 1 && pbcMode_ != PbcMode::PerPair;
    const float allowedReach = imagesByAnchor
                                   ? static_cast<float>(atoms_.box.smallestHeight() / 2 - plan_.outerRadius)
                                   : std::numeric_limits<float>::max();
    const GroupCells::View cells = cells_.find(context, allowedReach);
    fillOuterRows(cells);
    RowCapacity longest;
    entries_ = 0;
    for (int place = 0; place < rowCount(); ++place) {
        const int length = outer_.lengths.data()[place].total;
        int& ofKind = atoms_.layout.isSolute(place) ? longest.solute : longest.solvent;
        ofKind = std::max(ofKind, length);
        entries_ += length;
    }
    const bool soluteGrew = growToFit(capacity_.solute, longest.solute);
    if (growToFit(capacity_.solvent, longest.solvent) || soluteGrew) {
        fillOuterRows(cells);
    }
}

void RowList::fillOuterRows(const GroupCells::View& cells) {
    const auto makeRoom = [&](RowStorage& rows, int count) {
        rows.entries.reserve(stream_, viewOf(rows).offsetOf(count));
        rows.lengths.reserve(stream_, count);
    };
    makeRoom(outer_, rowCount());
    makeRoom(inner_, plan_.prunes() ? rowCount() : 0);

    const SearchInputs inputs{.atoms = atoms_,
                              .region = region_,
                              .cells = cells,
                              .radius = static_cast<float>(plan_.outerRadius),
                              .heights = atoms_.box.heights().as<float>(),
                              .exclusions = exclusions_.view(),
                              .rows = viewOf(outer_)};
    withInstructionSet([&](auto set) { searchInPacks<set.value>(inputs); });
}

void RowList::prune() {
    if (plan_.prunes()) {
        const PruneInputs inputs{atoms_, static_cast<float>(plan_.innerRadius), viewOf(outer_),
                                 viewOf(inner_)};
        withInstructionSet([&](auto set) { pruneInPacks<set.value>(inputs); });
    }
}

std::int64_t RowList::countPruned() const {
    const Rows rows = view();
    std::int64_t entries = 0;
    for (const RowLength length : std::span(rows.lengths, rows.count)) {
        entries += length.total;
    }
    return entries;
}

/// The samples are spread evenly over the rows, and each draws one entry of its row.
std::vector<WorkSample> RowList::sampleWork(int count) const {
    const Rows rows = view();
    const double rowsPerSample = 1.0 * rows.count / std::max(count, 1);
    std::vector<WorkSample> samples(count);
    for (int index = 0; index < count; ++index) {
        Random random(0, 0, index);
        const int place =
            std::min(static_cast<int>((index + random.uniform()) * rowsPerSample), rows.count - 1);
        const int length = rows.lengths[place].total;
        int partner = place;
        if (length > 0) {
            partner = placeInEntry(rows.row(place)[static_cast<int>(random.uniform() * length)],
                                   atoms_.layout.groupSize);
        }
        samples[index] = {ticksOf(lowerCorner(atoms_.unitAnchors[place], atoms_.unitAnchors[partner])),
                          static_cast<float>(length * rowsPerSample)};
    }
    return samples;
}

}  // namespace lockstep
