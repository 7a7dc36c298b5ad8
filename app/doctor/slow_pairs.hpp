// Compares the rates of all pairs of ranks, to find a slow link. Pure functions.
#pragma once

#include "app/doctor/problems.hpp"

namespace lockstep::doctor {

/// Pairs that should be equally fast: all those across nodes, or those within nodes with the same kind of
/// path between their GPUs.
struct LikePairs {
    std::string link;             ///< Such as "across nodes" or "NVLink".
    std::vector<PairTime> pairs;  ///< The slowest first; never empty.

    /// Of an even number, the faster of the middle two.
    [[nodiscard]] double medianRate() const { return pairs[pairs.size() / 2].rate(); }
};

std::vector<LikePairs> groupLikePairs(const Facts& facts, const std::vector<PairTime>& pairs);

/// Such as "0 and 5", or across nodes "0 (node1 mlx5_0:1) and 8 (node2 mlx5_0:1)".
std::string nameOfPair(const Facts& facts, RankPair ranks);

/// Names the pairs that reach under 60% of the median rate of their like.
std::vector<Problem> findSlowPairs(const Facts& facts, const Measurements& measurements);

}  // namespace lockstep::doctor
