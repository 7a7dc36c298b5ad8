#pragma once

#include <vector>

#include "kernels/pairlist/list_plan.hpp"
#include "kernels/tiles/tile_inputs.hpp"
#include "kernels/tiles/tiling.hpp"

namespace lockstep {

/// The GPU's outer and inner lists of one region.
class TileList {
public:
    TileList(const Stream& stream, const AtomView& atoms, Region region, const System& system,
             const Grouping& grouping, const ListPlan& plan, const CellGrid& grid, const Tiling& tiling = {});

    /// Queues the search for the outer list. The groups must just have been sorted. The host's box may lag
    /// behind the GPU's.
    void startSearch(const StepContext& context);
    /// Waits for it, and searches again until the list fits. Returns its entries, each counted for both its
    /// groups.
    std::int64_t finishSearch();
    /// Fills the inner list. Each search needs this before the pair kernel runs.
    void prune();
    /// After the first pruning, counts the inner list as `finishSearch` does the outer. Waits for the stream.
    std::int64_t countPruned();
    /// Draws about `count` of those entries; only with several domains. Waits for the stream.
    std::vector<WorkSample> sampleWork(int count);

    [[nodiscard]] const Tiles& view() const { return list_; }

private:
    void queueSearch();
    /// Waits for the search, and returns whether all had room.
    bool searchFits();
    bool growToFit(const TileSummary& summary);
    /// Returns whether the tiles of the inner list should fit the pair kernel.
    bool sizePairKernel();
    /// Returns whether there are now more bricks.
    bool refine();
    PruneSummary tryPruning();
    Bricks prepareBricks();

    const Stream& stream_;
    const AtomView& atoms_;
    ListPlan plan_;
    Tiling wanted_, tiling_;
    float soluteCost_;
    GroupCells cells_;
    GroupCells::View found_;  ///< At the latest search.
    Jagged<ExcludedGroup> exclusions_;
    Tiles list_;
    int queueLength_ = 256;
    bool overflowed_ = false;  ///< Whether a tile outgrew the pair kernel before the last search.
    std::int64_t entries_ = 0;
    std::int64_t work_ = 0;

    Buffer<int> firstBins_, weights_;
    Buffer<std::int64_t> histograms_;
    Buffer<PruneSummary> pruned_, prunedOnHost_;
    Buffer<TileSummary> summary_, summaryOnHost_;
    Buffer<Tile> tiles_;
    Buffer<GroupImage> images_, innerImages_;
    Buffer<Segment> segments_;
    Buffer<ListWord> outer_, inner_;
    Buffer<Ticks> corners_;
    Buffer<int> drawn_;
};

}  // namespace lockstep
