#pragma once

#include "kernels/model/system.hpp"

namespace lockstep {

/// The largest power of two that keeps values up to `range` within a 32-bit integer.
float scaleForRange(double range);

/// The most bits by which the range of the forces is widened, at the start and later together. More would
/// round ordinary forces to fewer than four digits; a system that needs it is exploding.
constexpr int kMostWidening = 8;

/// The power of two by which forces are multiplied before they are rounded to integers.
struct ForceScale {
    /// Leaves room for 500 times the force typical of the system: about 1e6 kJ/mol/nm for water and 6e4 for
    /// argon.
    float usual = 1;
    /// Less than that if the input starts with far larger forces, as from a close contact.
    float chosen = 1;
};

ForceScale chooseForceScale(const System& system);

}  // namespace lockstep
