#pragma once

#include "app/compare/replay/coupling_fit.hpp"
#include "app/compare/replay/gap.hpp"

namespace lockstep::compare {

/// The smallest error in the forces of a single step that exceeds the limits, in kJ/mol/nm.
struct Sensitivity {
    double onAllAtoms = 0;
    double onOneAtom = 0;    ///< For half of the atoms, less is enough.
    double forceChange = 0;  ///< For scale: the RMS change of an atom's force from one step to the next.

    /// Whether a message of the step before would be seen. It holds only a part of the forces.
    [[nodiscard]] bool seesStaleMessage() const { return onAllAtoms < forceChange / 4; }
};

/// How far from its replay a sound run may end an interval.
///
/// Errors grow at a rate that depends on the system, so this is measured. The *control* is a replay that
/// makes the errors of a sound program in every step: it rounds positions and forces, leaves constraints as
/// inexact as the last frame has them, and kicks atoms as missed pairs do. Further replays have a planted
/// fault.
struct Allowance {
    StateGap limit;
    Sensitivity sensitivity;

    Allowance(const Stepper& stepper, const std::vector<double>& masses, const Interval& interval,
              const Replayer& replayer, const CouplingFit& fit);
};

}  // namespace lockstep::compare
