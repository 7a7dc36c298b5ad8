// Energies that depend on the volume alone and exert no force.
#pragma once

#include "kernels/model/system.hpp"

namespace lockstep {

/// In kJ/mol. Each virial is that of one diagonal element.
struct Corrections {
    double dispersionEnergy = 0;
    double dispersionVirial = 0;
    double coulombSelfEnergy = 0;
    double netChargeEnergy = 0;
    double netChargeVirial = 0;
};

Corrections computeCorrections(const System& system);

}  // namespace lockstep
