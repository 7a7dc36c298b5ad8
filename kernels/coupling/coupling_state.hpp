// What thermostats and barostats carry from step to step. Both structs are eight-byte numbers throughout.
#pragma once

#include "kernels/core/box.hpp"
#include "kernels/core/sums.hpp"

namespace lockstep {

/// The kinetic energy tensor, the sum of m v (x) v / 2, as xx, yy, zz, xy, xz, yz; then the derivative of its
/// trace by the mass lambda.
using KineticSum = Sums<7>;

LOCKSTEP_HD double energyOf(const KineticSum& sum) {
    return sum[0] + sum[1] + sum[2];
}

struct BathState {
    KineticSum kinetic;      ///< Of the latest half step that was measured.
    double energyAdded = 0;  ///< Since the start.
    double friction = 0;     ///< Nose-Hoover's, in 1/ps.
    double frictionIntegral = 0;
};

struct BarostatState {
    double energyAdded = 0;        ///< Since the start.
    Triangle<double> boxVelocity;  ///< Parrinello-Rahman's, in nm/ps. Its shear counts only without isotropy.
};

}  // namespace lockstep
