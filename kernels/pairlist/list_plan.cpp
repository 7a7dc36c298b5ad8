#include "kernels/pairlist/list_plan.hpp"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <limits>
#include <map>
#include <vector>

#include "kernels/core/error.hpp"
#include "kernels/core/nearest_image.hpp"
#include "kernels/model/limits.hpp"
#include "kernels/pairlist/buffer_model.hpp"
#include "kernels/pairlist/rows.hpp"

namespace lockstep {
namespace {

// Longer lives save little, and their wide lists would widen every halo.
constexpr std::array kLifetimes{1, 2, 4, 5, 8, 10, 12, 16, 20, 25, 40, 50, 100, 200};

/// Time a step, in pair-kernel entries a row, with each pair counted for both its groups. The weights are
/// rough times an entry.
double costOf(const ListPlan& plan, const System& system, const Grouping& grouping) {
    const bool triplets = grouping.groupSize > 1;
    const double searchWeight = triplets ? 4 : 8;
    const double pruneWeight = plan.nearRadius > 0 ? 0.55 : triplets ? 0.45 : 0.8;
    // What each takes however small the system. A search also sorts, and waits for the host.
    constexpr double kSearchOverhead = 2.5e7;
    constexpr double kPruneOverhead = 1.5e6;
    // With fewer groups, the step waits for the mesh whether it prunes or not.
    constexpr int kFewestGroupsToDelay = 8000;

    const double density = grouping.groupCount() / system.box.volume();
    const auto entries = [&](double radius) {
        return 4.2 * density * std::pow(radius + (triplets ? 0.09 : 0), 3);
    };
    const int prunes = plan.prunes() ? divideRoundingUp(plan.searchInterval, plan.pruneInterval) : 0;
    const double perSearch =
        entries(plan.outerRadius) * searchWeight + kSearchOverhead / grouping.groupCount();
    const double perPrune = entries(plan.outerRadius) * pruneWeight +
                            kPruneOverhead / std::max(grouping.groupCount(), kFewestGroupsToDelay);
    return plan.pairWork(entries) + (perSearch + prunes * perPrune) / plan.searchInterval;
}

/// A barostat needs room to shrink the box.
Box smallestExpectedBox(const System& system) {
    constexpr double kShrinkage = 0.97;
    return system.dynamics.intervals.barostat > 0 ? system.box.scaled({kShrinkage, kShrinkage, kShrinkage})
                                                  : system.box;
}

/// How much longer the CPU's kernels take than in a large box. The plan is the same for the GPU.
double slowdownIn(const Box& box, const ListPlan& plan, const Grouping& grouping) {
    constexpr double kPerPair = 1.3;
    constexpr double kPerShift = 0.3;
    return pbcModeFor(plan, box, grouping) == PbcMode::PerPair
               ? kPerPair + kPerShift * NearestImage(box, plan.outerRadius).count()
               : 1;
}

std::vector<ListPlan> candidatePlans(const System& system, const Grouping& grouping,
                                     std::optional<int> searchInterval) {
    const ListRequest& request = system.list;
    const double cutoff = system.interactions.cutoff;
    const std::optional<double> coulombCutoff = system.interactions.coulombCutoff;
    const int inputInterval = std::max(request.lifetime, 1);
    if (request.driftTolerance <= 0 && searchInterval.value_or(inputInterval) <= inputInterval) {
        const int interval = searchInterval.value_or(inputInterval);
        const double radius = std::max(request.radius, cutoff);
        return {{interval, interval, radius, radius, coulombCutoff ? *coulombCutoff + (radius - cutoff) : 0}};
    }

    // A fixed radius says nothing about a longer lifetime, which therefore gets the default tolerance.
    const BufferModel model(system, grouping);
    constexpr double kMostOverlaps = 1e-12;  // One in a microsecond of a million atoms.
    const ListError allowed{
        request.driftTolerance > 0 ? request.driftTolerance : ListRequest{}.driftTolerance,
        request.pressureTolerance > 0 ? request.pressureTolerance : HUGE_VAL, kMostOverlaps};
    // A far entry that comes near misses its Coulomb term. That error gets half of a list's drift.
    const double drift = allowed.drift * (coulombCutoff ? 0.5 : 1);
    struct Radii {
        double outer = 0, inner = 0, near = 0;
    };
    std::map<std::pair<int, double>, Radii> radii;
    const auto radiiFor = [&](int lifetime, double share) {
        const auto [known, isNew] = radii.try_emplace({lifetime, share});
        auto& [outer, inner, near] = known->second;
        const ListError ofList{drift * share, allowed.pressure * share, allowed.overlaps * share};
        if (isNew) {
            outer = inner = cutoff + model.smallestBuffer(lifetime, ofList);
        }
        if (isNew && coulombCutoff) {
            inner = cutoff + model.smallestBuffer(lifetime, ofList, true);
            near = std::min(*coulombCutoff + model.smallestCoulombBuffer(lifetime, ofList.drift), inner);
        }
        return known->second;
    };

    std::vector<int> intervals(kLifetimes.begin(), kLifetimes.end());
    if (searchInterval || inputInterval == 1) {
        intervals = {searchInterval.value_or(1)};
    }
    std::vector<ListPlan> plans;
    for (const int interval : intervals) {
        const Radii only = radiiFor(interval, 1);
        plans.push_back({interval, interval, only.inner, only.inner, only.near});
        for (const int pruneInterval : kLifetimes) {
            // Each of two lists may miss pairs, so each gets half the tolerance.
            if (pruneInterval < interval) {
                const Radii pruned = radiiFor(pruneInterval, 0.5);
                const double outer = std::max(radiiFor(interval, 0.5).outer, pruned.inner);
                plans.push_back({interval, pruneInterval, outer, pruned.inner, pruned.near});
            }
        }
    }
    return plans;
}

}  // namespace

PbcMode pbcModeFor(const ListPlan& plan, const Box& box, const Grouping& grouping, bool mayShear) {
    const bool isRectangular = box.isRectangular() && !mayShear;
    if (isRectangular && grouping.groupSize == 1) {
        return PbcMode::Rectangular;
    }
    // `PbcMode::Triclinic` misses pairs once the height is under twice the cut-off, so leave a barostat some
    // room.
    const double height = box.smallestHeight() * (isRectangular ? 1 : 0.99);
    if (2 * (plan.outerRadius + grouping.reach) >= height) {
        return PbcMode::PerPair;
    }
    return isRectangular ? PbcMode::Rectangular : PbcMode::Triclinic;
}

void requireIndexable(const Grouping& grouping, double copies, std::string_view origin) {
    const double mostGroups = std::exp2(placeBits(grouping.groupSize));
    if (grouping.groupCount() * copies > mostGroups) {
        const auto atoms =
            static_cast<double>(grouping.slotCount() - std::ranges::count(grouping.atomOfSlot, kFiller));
        throw Error(
            ExitCode::BadInput,
            fmt::format(
                "{} makes {:.4g} million atoms; with these molecules, the limit is {:.4g} million", origin,
                atoms * copies / 1e6,
                std::min<double>(atoms / grouping.groupCount() * mostGroups, kMostSystemAtoms) / 1e6));
    }
}

ListPlan planLists(const System& system, const Grouping& grouping, std::optional<int> searchInterval) {
    requireIndexable(grouping, 1, "the input");
    const std::vector<ListPlan> plans = candidatePlans(system, grouping, searchInterval);
    const Box box = smallestExpectedBox(system);
    // A list that spans a small box would put all of it into every rank's halo.
    constexpr double kModestBuffer = 1.25;
    const double widest = std::max(box.longestCutoff(), kModestBuffer * system.interactions.cutoff);
    return *std::ranges::min_element(plans, {}, [&](const ListPlan& plan) {
        return std::pair(!searchInterval && plan.outerRadius > widest,
                         costOf(plan, system, grouping) * slowdownIn(box, plan, grouping));
    });
}

bool isWideEnough(const ListPlan& plan, const System& system, const Grouping& grouping) {
    constexpr double kSlack = 0.005;  // nm
    return std::ranges::any_of(candidatePlans(system, grouping, plan.searchInterval),
                               [&](const ListPlan& sound) {
                                   return plan.pruneInterval <= sound.pruneInterval &&
                                          plan.outerRadius + kSlack >= sound.outerRadius &&
                                          plan.innerRadius + kSlack >= sound.innerRadius &&
                                          plan.nearRadius + kSlack >= sound.nearRadius;
                               });
}

}  // namespace lockstep
