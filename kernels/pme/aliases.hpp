// A mesh cannot tell a wave from its aliases, which differ from it by whole cycles per spacing.
#pragma once

#include <cmath>

#include "kernels/core/arithmetic.hpp"
#include "kernels/core/units.hpp"

namespace lockstep {

/// How much of a wave of `cycles` per spacing a B-spline passes, along one axis.
inline double splineResponse(int order, double cycles) {
    return cycles == 0 ? 1 : std::pow(std::sin(kPi * cycles) / (kPi * cycles), order);
}

/// The sum of `splineResponse` to the given power over a wave and its aliases.
inline double sumOverAliases(int order, double cycles, int power) {
    constexpr int kFarthest = 8;
    double sum = 0;
    for (int alias = -kFarthest; alias <= kFarthest; ++alias) {
        sum += splineResponse(order * power, cycles + alias);
    }
    return sum;
}

/// What to divide a mode by, along one axis, for the least error in the energy (Hockney and Eastwood 1988).
/// Smooth PME's own divisor damps waves near the mesh's limit, where only a Gaussian has nothing left.
inline double leastSquaresModulus(int order, double cycles) {
    return square(sumOverAliases(order, cycles, 2) / splineResponse(order, cycles));
}

}  // namespace lockstep
