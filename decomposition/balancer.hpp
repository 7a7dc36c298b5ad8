// Load balancing by counted pair work.
//
// Where a pair is computed depends on one point, the lowest corner of its units' anchors. So a sample of
// those points says at once where the boundaries belong, and no timer, with its noise, has a say.
#pragma once

#include <optional>

#include "comm/ranks/communicator.hpp"
#include "decomposition/partition.hpp"

namespace lockstep {

/// The same on every rank. An *imbalance* is the busiest rank's pair work over the mean, less one.
struct LoadHistory {
    bool isBalanced = false;  ///< Boundaries have begun to move.
    double first = 0;         ///< At the first search, with equal domains.
    double last = 0;
    double sum = 0;  ///< Over the `searches` that steps ran with.
    int searches = 0;

    [[nodiscard]] double mean() const { return sum / std::max(searches, 1); }
};

/// Draws about `density` samples for each entry of this rank's lists.
using SampleWork = std::function<std::vector<WorkSample>(double density)>;

class Balancer {
public:
    /// `ranks` are the particle ranks. `wanted` is -dlb, unset for auto.
    Balancer(const Communicator& ranks, Int3 grid, std::optional<bool> wanted)
        : ranks_(ranks), grid_(grid), wanted_(wanted), partition_(equalPartition(grid)) {}

    /// After a search that left this rank `work` entries, moves the boundaries if that is worth it. Returns
    /// whether to divide again at once; otherwise they wait for the next search. Collective.
    bool rebalance(std::int64_t work, const SampleWork& sample);

    /// For the next repartition.
    [[nodiscard]] const Partition& partition() const { return partition_; }
    [[nodiscard]] const LoadHistory& history() const { return history_; }

private:
    [[nodiscard]] bool isWorthMoving() const;
    void pool(std::vector<double>& bins) const;

    const Communicator& ranks_;
    Int3 grid_;
    std::optional<bool> wanted_;
    Partition partition_;
    LoadHistory history_;
    bool dividesAgain_ = false;
    double attainable_ = 0;  ///< The least imbalance since the last time that it did.
};

}  // namespace lockstep
