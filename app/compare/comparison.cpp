#include "app/compare/comparison.hpp"

#include <algorithm>

namespace lockstep::compare {

std::optional<Spread> Spread::of(std::vector<double> values) {
    if (values.empty()) {
        return std::nullopt;
    }
    std::ranges::sort(values);
    return Spread{(values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2, values.front(),
                  values.back()};
}

Verdict Comparison::verdict() const {
    if (firstToDiffer() != nullptr || !failedProbes.empty()) {
        return Verdict::Fail;
    }
    const auto takesAnotherPath = [&](const Runs& other) {
        const auto way = [](const PathBytes& path) { return std::pair(path.link, path.path); };
        return !std::ranges::equal(other.paths, runs.front().paths, {}, way, way);
    };
    return std::ranges::any_of(runs, takesAnotherPath) && unavailable.empty() ? Verdict::Pass
                                                                              : Verdict::Unavailable;
}

const Comparison::Runs* Comparison::firstToDiffer() const {
    const Runs* first = nullptr;
    for (const Runs& other : runs) {
        if (other.difference &&
            (first == nullptr || other.difference->steps.last < first->difference->steps.last)) {
            first = &other;
        }
    }
    return first;
}

std::optional<Spread> Comparison::speedUpOf(const Runs& other) const {
    const std::vector<double>& base = runs.front().nsPerDay;
    std::vector<double> ratios(std::min(base.size(), other.nsPerDay.size()));
    for (std::size_t repeat = 0; repeat < ratios.size(); ++repeat) {
        ratios[repeat] = other.nsPerDay[repeat] / base[repeat];
    }
    return Spread::of(ratios);
}

}  // namespace lockstep::compare
