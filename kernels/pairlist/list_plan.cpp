#include "kernels/pairlist/list_plan.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include "kernels/core/error.hpp"
#include "kernels/pairlist/buffer_model.hpp"

namespace lockstep {
namespace {

// Longer lives save little, and their wide lists would widen every halo.
constexpr std::array kLifetimes{1, 2, 4, 5, 8, 10, 12, 16, 20, 25, 40, 50, 100, 200};

/// Time a step, in pair-kernel entries a row. The weights are the kernels' measured times an entry.
double costOf(const ListPlan& plan, const System& system, const Grouping& grouping) {
    const bool triplets = grouping.groupSize > 1;
    const double searchWeight = triplets ? 4 : 8;
    const double pruneWeight = triplets ? 0.45 : 0.8;
    // Sorting and waiting for the search, however small the system.
    constexpr double kSearchOverhead = 2.5e7;

    const double density = grouping.groupCount() / system.box.volume();
    const auto entries = [&](double radius) {
        return 4.2 * density * std::pow(radius + (triplets ? 0.09 : 0), 3);
    };
    const int prunes = plan.prunes() ? divideRoundingUp(plan.searchInterval, plan.pruneInterval) : 0;
    const double perSearch = entries(plan.outerRadius) * (searchWeight + prunes * pruneWeight) +
                             kSearchOverhead / grouping.groupCount();
    return entries(plan.innerRadius) + perSearch / plan.searchInterval;
}

/// A barostat needs room to shrink the box.
Box smallestExpectedBox(const System& system) {
    constexpr double kShrinkage = 0.97;
    return system.dynamics.intervals.barostat > 0 ? system.box.scaled({kShrinkage, kShrinkage, kShrinkage})
                                                  : system.box;
}

bool fitsBox(const ListPlan& plan, const System& system) {
    return fitsBox(plan, system.interactions.cutoff, smallestExpectedBox(system));
}

/// The widest list that a skewed box takes, with a life shortened in step with the buffer.
ListPlan narrowedToFit(const ListPlan& plan, const System& system) {
    const double cutoff = system.interactions.cutoff;
    const double radius = std::max(cutoff, smallestExpectedBox(system).smallestHeight() / 2);
    const int interval =
        1 + static_cast<int>((plan.searchInterval - 1) * (radius - cutoff) / (plan.outerRadius - cutoff));
    return {interval, interval, radius, radius};
}

std::vector<ListPlan> candidatePlans(const System& system, const Grouping& grouping,
                                     std::optional<int> searchInterval) {
    const ListRequest& request = system.list;
    const int inputInterval = std::max(request.lifetime, 1);
    if (request.driftTolerance <= 0 && searchInterval.value_or(inputInterval) <= inputInterval) {
        const int interval = searchInterval.value_or(inputInterval);
        const double radius = std::max(request.radius, system.interactions.cutoff);
        const ListPlan fixed{interval, interval, radius, radius};
        return {searchInterval || fitsBox(fixed, system) ? fixed : narrowedToFit(fixed, system)};
    }

    // A fixed radius says nothing about a longer lifetime, which therefore gets the default tolerance.
    const BufferModel model(system, grouping);
    const ListError allowed{
        request.driftTolerance > 0 ? request.driftTolerance : ListRequest{}.driftTolerance,
        request.pressureTolerance > 0 ? request.pressureTolerance : HUGE_VAL};
    std::map<std::pair<int, double>, double> radii;
    const auto radiusFor = [&](int lifetime, double share) {
        const auto [known, isNew] = radii.try_emplace({lifetime, share});
        if (isNew) {
            known->second = system.interactions.cutoff +
                            model.smallestBuffer(lifetime, {allowed.drift * share, allowed.pressure * share});
        }
        return known->second;
    };

    std::vector<int> intervals(kLifetimes.begin(), kLifetimes.end());
    if (searchInterval || inputInterval == 1) {
        intervals = {searchInterval.value_or(1)};
    }
    std::vector<ListPlan> plans;
    for (const int interval : intervals) {
        plans.push_back({interval, interval, radiusFor(interval, 1), radiusFor(interval, 1)});
        for (const int pruneInterval : kLifetimes) {
            // Each of two lists may miss pairs, so each gets half the tolerance.
            if (pruneInterval < interval) {
                plans.push_back(
                    {interval, pruneInterval, radiusFor(interval, 0.5), radiusFor(pruneInterval, 0.5)});
            }
        }
    }
    return plans;
}

}  // namespace

bool fitsBox(const ListPlan& plan, double cutoff, const Box& box) {
    return box.isRectangular() || plan.outerRadius <= cutoff || 2 * plan.outerRadius <= box.smallestHeight();
}

PbcMode pbcModeFor(const ListPlan& plan, const Box& box, const Grouping& grouping) {
    if (grouping.groupSize > 1 && 2 * (plan.outerRadius + grouping.reach) >= box.smallestHeight()) {
        return PbcMode::PerPair;
    }
    return box.isRectangular() ? PbcMode::Rectangular : PbcMode::Triclinic;
}

ListPlan planLists(const System& system, const Grouping& grouping, std::optional<int> searchInterval) {
    if (grouping.groupCount() > std::int64_t{1} << placeBits(grouping.groupSize)) {
        throw Error(ExitCode::BadInput,
                    fmt::format("{} atoms are more than one rank's pair list can index", system.atoms()));
    }
    std::vector<ListPlan> plans = candidatePlans(system, grouping, searchInterval);
    const double leastRadius = plans.front().outerRadius;
    std::erase_if(plans, [&](const ListPlan& plan) { return !fitsBox(plan, system); });
    if (plans.empty()) {
        throw Error(
            ExitCode::BadInput,
            fmt::format("a pair list of radius {:.3f} nm does not fit a triclinic box {:.3f} nm high; use a "
                        "smaller -nstlist or rlist",
                        leastRadius, system.box.smallestHeight()));
    }
    return *std::ranges::min_element(plans, {}, [&](const ListPlan& plan) {
        constexpr double kPerPairPenalty = 1.3;
        const bool slow = pbcModeFor(plan, system.box, grouping) == PbcMode::PerPair;
        return costOf(plan, system, grouping) * (slow ? kPerPairPenalty : 1);
    });
}

}  // namespace lockstep
