#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/pairlist/list_packs.hpp"
#include "kernels/pairlist/list_plan.hpp"
#include "kernels/pairlist/work_sample.hpp"

namespace lockstep {

/// The CPU's outer and inner lists of one region. The interior has a row for each home group, and the
/// boundary one for each halo group too.
class RowList {
public:
    RowList(const Stream& stream, const AtomView& atoms, Region region, const System& system,
            const Grouping& grouping, const ListPlan& plan, const CellGrid& grid);

    /// Fills the outer list. The groups must just have been sorted.
    void startSearch(const StepContext& context);
    /// Returns its entries, each counted for both its groups.
    [[nodiscard]] std::int64_t finishSearch() const { return 2 * entries_; }
    /// Fills the inner list, if the plan has one.
    void prune();
    /// Returns the entries of `view()`.
    [[nodiscard]] std::int64_t countPruned() const;
    /// Draws `count` of them; only with several domains.
    [[nodiscard]] std::vector<WorkSample> sampleWork(int count) const;

    /// What the pair kernel reads.
    [[nodiscard]] Rows view() const { return viewOf(plan_.prunes() ? inner_ : outer_); }

private:
    struct RowStorage {
        Buffer<std::uint32_t> entries;
        Buffer<RowLength> lengths;
    };

    [[nodiscard]] int rowCount() const {
        return region_ == Region::Interior ? atoms_.layout.homeGroups : atoms_.layout.groups;
    }
    [[nodiscard]] Rows viewOf(const RowStorage& rows) const {
        return {rows.entries.data(),       rows.lengths.data(), rowCount(), atoms_.layout.firstSolute,
                atoms_.layout.endOfSolute, capacity_,           pbcMode_};
    }
    void fillOuterRows(const GroupCells::View& cells);

    const Stream& stream_;
    const AtomView& atoms_;
    Region region_;
    ListPlan plan_;
    GroupCells cells_;
    const Grouping& grouping_;
    bool boxMayShear_;
    PbcMode pbcMode_ = PbcMode::PerPair;  ///< Chosen at each search, for the box may change.
    Jagged<ExcludedGroup> exclusions_;
    RowStorage outer_, inner_;
    RowCapacity capacity_;
    std::int64_t entries_ = 0;
};

}  // namespace lockstep
