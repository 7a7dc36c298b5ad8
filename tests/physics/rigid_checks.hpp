// Checks that virtual sites and coupled constraints share.
#pragma once

#include "kernels/device/stream.hpp"
#include "kernels/model/system.hpp"

namespace lockstep::test {

/// Checks that the spread of the total energy falls as the square of the time step.
void checkEnergyConservation(System system, Side side);

}  // namespace lockstep::test
