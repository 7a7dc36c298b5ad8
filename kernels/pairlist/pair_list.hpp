#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/pairlist/list_plan.hpp"
#include "kernels/pairlist/search_work.hpp"

namespace lockstep {

/// The outer and inner lists, built on the side of `stream`.
class PairList {
public:
    PairList(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping,
             const ListPlan& plan, const CellGrid& grid);

    /// Fills the outer list. The groups must just have been sorted. Waits for the stream, to see if the rows
    /// fit.
    void search(const StepContext& context);
    /// Fills the inner list, if the plan has one.
    void prune();

    /// What the pair kernel reads.
    [[nodiscard]] Rows rows() const { return (plan_.prunes() ? inner_ : outer_).view(); }

private:
    struct RowStorage {
        Buffer<std::uint32_t> entries;
        Buffer<RowLength> lengths;
        int capacity = 0;

        [[nodiscard]] Rows view() const { return {entries.data(), lengths.data(), capacity}; }
    };

    /// Returns the length of the longest row.
    int fillOuterRows();
    void makeRoom(int longestRow);

    const Stream& stream_;
    AtomView atoms_;
    ListPlan plan_;
    CellGrid grid_;
    Box box_;
    Buffer<int> exclusionStarts_, cellStarts_;
    Buffer<ExcludedGroup> exclusions_;
    Buffer<Sphere> spheres_;
    Buffer<SearchExtremes> extremes_;
    RowStorage outer_, inner_;
};

}  // namespace lockstep
