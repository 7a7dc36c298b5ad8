#include "decomposition/balancer.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace lockstep {
namespace {

/// The imbalance at which -dlb auto starts to balance, and the growth that is worth repeating a search.
constexpr double kLargeImbalance = 0.10;
/// The imbalance below which boundaries stay, since such small ones are only fluctuations.
constexpr double kSmallImbalance = 0.04;

}  // namespace

bool Balancer::rebalance(std::int64_t work, const SampleWork& sample) {
    // This many samples put a domain's work within about 1% of its target.
    constexpr double kSamplesPerRank = 8192;
    const std::vector<double> all = ranks_.allGather(static_cast<double>(work));
    const double mean = std::accumulate(all.begin(), all.end(), 0.0) / ranks_.size();
    const bool isFirst = history_.searches == 0 && !history_.isBalanced;
    history_.last = mean > 0 ? std::ranges::max(all) / mean - 1 : 0;
    history_.first = isFirst ? history_.last : history_.first;
    attainable_ = std::exchange(dividesAgain_, false) ? history_.last : std::min(attainable_, history_.last);
    if (mean > 0 && isWorthMoving()) {
        partition_ = balancedPartition(grid_, sample(kSamplesPerRank / mean),
                                       [this](std::vector<double>& bins) { sumOverRanks(bins); });
        history_.isBalanced = true;
        dividesAgain_ = isFirst || history_.last > attainable_ + kLargeImbalance;
    }
    if (dividesAgain_) {
        return true;
    }
    history_.sum += history_.last;
    ++history_.searches;
    return false;
}

bool Balancer::isWorthMoving() const {
    return history_.isBalanced ? history_.last > kSmallImbalance
                               : wanted_.value_or(history_.last > kLargeImbalance);
}

/// Sums a histogram over the ranks. Each sends only its few non-zero bins. All add them in rank order, and so
/// choose the same boundaries.
void Balancer::sumOverRanks(std::vector<double>& bins) const {
    struct Bin {
        int index;
        float work;
    };
    std::vector<Bin> own;
    for (int index = 0; index < std::ssize(bins); ++index) {
        if (bins[index] > 0) {
            own.push_back({index, static_cast<float>(std::exchange(bins[index], 0))});
        }
    }
    for (const std::vector<Bin>& share : ranks_.allGatherVectors(own)) {
        for (const Bin bin : share) {
            bins[bin.index] += bin.work;
        }
    }
}

}  // namespace lockstep
