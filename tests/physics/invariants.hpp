// Checks that every added term has to pass.
#pragma once

#include <string>
#include <vector>

#include "tests/support/harness.hpp"

namespace lockstep::test {

/// Moves `atoms` to and fro, and compares the work of their `forces` with the change in the sum of `terms`.
void checkGradient(const System& system, Side side, const std::vector<int>& atoms,
                   const std::vector<Double3>& forces, const std::vector<std::string>& terms);

/// Stretches the box and its contents along y, and compares the change in the energy `term` with its `virial`
/// along y.
void checkVirial(const System& system, Side side, double virial, const std::string& term);

/// Runs the system as it drifts through the domains of several layouts, and expects the bits of one rank.
void checkSameBitsWhenDivided(System system, Side side);

}  // namespace lockstep::test
