#include "app/plan/predict/prediction.hpp"

#include <algorithm>
#include <set>

namespace lockstep::plan {

std::size_t Curve::scalingLimit() const {
    const double top = std::ranges::max(points, {}, &Estimate::nsPerDay).nsPerDay;
    return std::ranges::find_if(points, [&](const Estimate& point) { return point.nsPerDay >= 0.9 * top; }) -
           points.begin();
}

std::vector<Curve> Prediction::curves() const {
    std::vector<Curve> curves;
    for (const Estimate& estimate : estimates) {
        const bool splitsMesh = estimate.ranks.pmeRanks > 1;
        auto curve = std::ranges::find_if(curves, [&](const Curve& other) {
            return other.transport == estimate.transport && other.splitsMesh == splitsMesh;
        });
        if (curve == curves.end()) {
            curves.push_back({estimate.transport, splitsMesh, {estimate}});
        } else if (Estimate& last = curve->points.back(); last.allocated != estimate.allocated) {
            curve->points.push_back(estimate);
        } else if (estimate.nsPerDay > last.nsPerDay) {
            last = estimate;
        }
    }
    return curves;
}

std::vector<RankLayout> candidateLayouts(const LayoutProblem& problem, int allocated, int pmeRanks) {
    std::vector<RankLayout> layouts;
    for (const int separate :
         pmeRanks >= 0 ? std::set{pmeRanks} : std::set{0, 1, allocated / 8, allocated / 4, allocated / 2}) {
        // A large prime has no grid, so a few ranks may stay idle.
        const int most = separate == 0 || problem.usesMesh ? allocated - separate : 0;
        for (int ppRanks = most; ppRanks > 0 && ppRanks >= most - most / 16; --ppRanks) {
            if (const std::optional<Int3> grid = bestGrid(problem, ppRanks)) {
                layouts.push_back({*grid, separate});
                break;
            }
        }
    }
    return layouts;
}

}  // namespace lockstep::plan
