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

class CorrectionModel {
public:
    explicit CorrectionModel(const System& system);

    [[nodiscard]] Corrections at(double volume) const;

private:
    template <int Power>
    void addTail(const System& system, double coefficient, bool withVirial);

    Corrections constant_, timesVolume_;
};

}  // namespace lockstep
