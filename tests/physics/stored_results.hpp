#pragma once

#include <string>

#include "kernels/device/stream.hpp"

namespace lockstep::test {

/// Compares the first step of a fixture with GROMACS's stored results. Energies get `slack` kJ/mol beyond
/// their relative tolerance.
void checkAgainstGromacs(const std::string& name, Side side, double slack = 0);

}  // namespace lockstep::test
