// Small systems in the liquid state.
#pragma once

#include <string>
#include <vector>

#include "kernels/model/snapshot.hpp"
#include "kernels/model/system.hpp"

namespace lockstep::test {

/// A file of inputs/. None has a thermostat or centre-of-mass removal.
System loadFixture(const std::string& name);

/// Melted, and likewise without a thermostat or centre-of-mass removal.
System liquidArgon(int atoms);

/// The polymer with CHARMM's settings: a force switch from 1 to 1.2 nm, and Lennard-Jones terms on the
/// water's hydrogens.
System charmmLike();

/// With the split that -tunepme chooses, of which there must be one.
System tuned(System system);

struct Sample {
    std::string name;
    System system;
};

/// Groups of one and of three in rectangular and triclinic boxes, each also just twice the cut-off high. The
/// triclinic ones come once more with the longest cut-off that they fit.
const std::vector<Sample>& everyGeometry();

/// `system` moved on to the positions and velocities of `frame`.
System atFrame(System system, const Snapshot& frame);

}  // namespace lockstep::test
