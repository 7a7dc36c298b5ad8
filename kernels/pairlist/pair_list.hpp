#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/pairlist/list_plan.hpp"
#include "kernels/pairlist/search_work.hpp"
#include "kernels/pairlist/work_census.hpp"

namespace lockstep {

/// The outer and inner lists of one region, built on the side of `stream`. The interior has a row for each
/// home group, and the boundary one for each halo group too.
class PairList {
public:
    PairList(const Stream& stream, const AtomView& atoms, Region region, const System& system,
             const Grouping& grouping, const ListPlan& plan, const CellGrid& grid);

    /// Fills the outer list and returns its entries. The groups must just have been sorted. Waits for the
    /// stream, to see if the rows fit.
    std::int64_t search(const StepContext& context);
    /// Fills the inner list, if the plan has one.
    void prune();

    /// What the pair kernel reads.
    [[nodiscard]] Rows rows() const { return viewOf(plan_.prunes() ? inner_ : outer_); }
    /// The entries of `rows()`. Waits for the stream.
    std::int64_t countWork();
    /// Draws `count` of them; only with several domains. Waits for the stream.
    std::vector<WorkSample> sampleWork(int count);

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
    /// Graphs of steps hold the `PbcMode` and the capacity, and notice a change only by new buffers.
    void dropRows();
    SearchSummary fillOuterRows(const StepContext& context);

    const Stream& stream_;
    const AtomView& atoms_;
    Region region_;
    ListPlan plan_;
    CellGrid grid_;
    const Grouping& grouping_;
    bool boxMayShear_;
    PbcMode pbcMode_ = PbcMode::PerPair;  ///< Chosen at each search, for the box may change.
    Jagged<ExcludedGroup> exclusions_;
    Buffer<int> cellStarts_;
    Buffer<Sphere> spheres_;
    Buffer<SearchSummary> summary_;
    Buffer<Sums<1>> work_;
    Buffer<WorkSample> samples_;
    RowStorage outer_, inner_;
    RowCapacity capacity_;
};

}  // namespace lockstep
