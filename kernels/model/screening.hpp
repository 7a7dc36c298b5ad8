// The screening that -tunepme puts in the place of Ewald's Gaussian; see docs/pme-tuning.md.
#pragma once

#include <array>

#include "kernels/core/arithmetic.hpp"

namespace lockstep {

/// The mesh's share of the pair potential is P(x) / r, where x is r over the Coulomb cut-off and P rises from
/// 0 to exactly 1 at x = 1. The slope of P, the *profile*, mixes two lobes of unit area: a broad (1 - x^2)^2
/// and a narrow (1 - x^2)^4. The broad one's ripples in reciprocal space cancel the first of the narrow
/// one's.
struct CompactScreening {
    static constexpr int kDegree = 4;  ///< Of the profile, in x^2.

    double broadShare = 0;

    [[nodiscard]] double broadHeight() const { return broadShare * 15 / 8; }
    [[nodiscard]] double narrowHeight() const { return (1 - broadShare) * 315 / 128; }

    /// P(x) / x in powers of x^2.
    [[nodiscard]] std::array<double, kDegree + 1> potential() const {
        const double broad = broadHeight();
        const double narrow = narrowHeight();
        return {broad + narrow, -(2 * broad + 4 * narrow) / 3, (broad + 6 * narrow) / 5, -4 * narrow / 7,
                narrow / 9};
    }

    /// The mean of x^2 over the profile.
    [[nodiscard]] double variance() const { return broadShare / 7 + (1 - broadShare) / 11; }

    bool operator==(const CompactScreening&) const = default;
};

}  // namespace lockstep
