// Load balancing by counted pair work.
//
// The rank that computes a pair depends on one point, the lowest corner of its units' anchors. So a sample of
// those points gives the best boundaries in one move. No timer is used, so timing noise has no effect.
#pragma once

#include <optional>

#include "comm/ranks/communicator.hpp"
#include "decomposition/partition.hpp"

namespace lockstep {

/// The imbalance over a run, the same on every rank. An *imbalance* is the busiest rank's pair work divided
/// by the mean, minus one.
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
    /// `ranks` are the PP ranks. `wanted` is -dlb, unset for auto.
    Balancer(const Communicator& ranks, Int3 grid, std::optional<bool> wanted)
        : ranks_(ranks), grid_(grid), wanted_(wanted), partition_(equalPartition(grid)) {}

    /// Moves the boundaries if the imbalance calls for it. `work` is this rank's list entries after a search.
    /// Returns true if the caller should repartition at once; otherwise new boundaries apply from the next
    /// search. Collective.
    bool rebalance(std::int64_t work, const SampleWork& sample);

    /// The domains to use at the next repartition.
    [[nodiscard]] const Partition& partition() const { return partition_; }
    [[nodiscard]] const LoadHistory& history() const { return history_; }

private:
    [[nodiscard]] bool isWorthMoving() const;
    void sumOverRanks(std::vector<double>& bins) const;

    const Communicator& ranks_;
    Int3 grid_;
    std::optional<bool> wanted_;
    Partition partition_;
    LoadHistory history_;
    bool dividesAgain_ = false;
    double attainable_ = 0;  ///< The least imbalance since the last immediate repartition.
};

}  // namespace lockstep
