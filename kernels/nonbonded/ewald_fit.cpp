#include "kernels/nonbonded/ewald_fit.hpp"

#include <cmath>
#include <utility>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/units.hpp"
#include "kernels/model/dispersion_mesh.hpp"

namespace lockstep {
namespace {

using Polynomial = std::array<double, kLongDegree + 1>;

/// The series of `function(r)` in Chebyshev polynomials of r^2, cut off at `degree`, as powers of r^2 -
/// `centre`. They are of the third kind, whose error shrinks towards the cut-off, where most pairs are.
template <class Function>
std::array<float, kLongDegree + 1> approximate(const Function& function, double centre, int degree) {
    constexpr int kNodes = 64;
    Polynomial sum{};
    Polynomial chebyshev{1};
    Polynomial previous{1};
    for (int order = 0; order <= degree; ++order) {
        double weight = 0;
        for (int node = 0; node < kNodes; ++node) {
            const double angle = kPi * (node + 0.5) / kNodes;
            weight += function(std::sqrt(centre * (1 + std::cos(angle)))) * std::cos(angle / 2) *
                      std::cos((order + 0.5) * angle);
        }

        Polynomial next{};
        for (int power = 0; power <= degree; ++power) {
            sum[power] += weight * 2 / kNodes * chebyshev[power];
            next[power] = (power > 0 ? 2 * chebyshev[power - 1] : 0) - previous[power];
        }
        previous = std::exchange(chebyshev, next);
    }
    std::array<float, kLongDegree + 1> coefficients{};
    for (int power = 0; power <= degree; ++power) {
        coefficients[power] = static_cast<float>(sum[power] / std::pow(centre, power));
    }
    return coefficients;
}

}  // namespace

EwaldFit fitEwaldCorrection(double beta, double cutoff) {
    const auto potential = [beta](double r) { return std::erf(beta * r) / r; };
    const auto force = [&](double r) {
        return (2 * beta / std::sqrt(kPi) * std::exp(-square(beta * r)) - potential(r)) / (r * r);
    };
    // The default ewald-rtol of 1e-5 gives 3.123, where the short polynomial keeps force errors near 1e-5.
    constexpr double kShortDegreeLimit = 3.13;
    const int degree = beta * cutoff <= kShortDegreeLimit ? kShortDegree : kLongDegree;
    const auto centre = static_cast<float>(square(cutoff) / 2);
    return {centre, degree, approximate(force, centre, degree), approximate(potential, centre, kLongDegree)};
}

EwaldFit fitDispersionShare(double beta, double cutoff) {
    const auto centre = static_cast<float>(square(cutoff) / 2);
    return {
        centre, kLongDegree,
        approximate([beta](double r) { return -dispersionShareAt(r, beta).strength; }, centre, kLongDegree),
        approximate([beta](double r) { return dispersionShareAt(r, beta).value; }, centre, kLongDegree)};
}

EwaldFit compactCorrection(CompactScreening screening, double cutoff) {
    EwaldFit exact{.forceDegree = kCompactDegree};
    for (int power = 0; power <= CompactScreening::kDegree; ++power) {
        const double coefficient = screening.potential()[power] / std::pow(cutoff, 2 * power + 1);
        exact.potential[power] = static_cast<float>(coefficient);
        if (power > 0) {
            exact.force[power - 1] = static_cast<float>(2 * power * coefficient);
        }
    }
    return exact;
}

}  // namespace lockstep
