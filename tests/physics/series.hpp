// Statistics of a run's energies.
#pragma once

#include <algorithm>
#include <numeric>

#include "tests/support/harness.hpp"

namespace lockstep::test {

inline double mean(const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end()) / static_cast<double>(values.size());
}

inline double variance(std::vector<double> values) {
    const double centre = mean(values);
    for (double& value : values) {
        value = square(value - centre);
    }
    return mean(values);
}

inline std::vector<double> seriesOf(const History& history, std::string_view term) {
    std::vector<double> values(history.energies.size());
    std::ranges::transform(history.energies, values.begin(), [&](const Energies& at) { return at[term]; });
    return values;
}

/// How much `term` varies, relative to the kinetic energy.
inline double relativeSpread(const History& history, std::string_view term) {
    return std::sqrt(variance(seriesOf(history, term)) / variance(seriesOf(history, "Kinetic En.")));
}

}  // namespace lockstep::test
