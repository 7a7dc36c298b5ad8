#include "kernels/model/system.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/units.hpp"

namespace lockstep {

double ElectricField::forceAt(double time) const {
    const double since = width > 0 ? time - peakTime : time;
    const double envelope = width > 0 ? std::exp(-square(since / width) / 2) : 1;
    return kEnergyPerElectronVolt * amplitude * envelope * std::cos(frequency * since);
}

double Interactions::beta() const {
    double low = 0;
    double high = 10;
    for (int halving = 0; halving < 60; ++halving) {
        const double middle = (low + high) / 2;
        (std::erfc(middle) > ewaldTolerance ? low : high) = middle;
    }
    return low / cutoff;
}

double Dynamics::degreesOfFreedom() const {
    double total = 0;
    for (const CouplingGroup& group : couplingGroups) {
        total += group.degreesOfFreedom;
    }
    return total;
}

double System::expectedTemperature() const {
    double twiceKinetic = 0;
    topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (int atom = 0; atom < molecule.size(); ++atom) {
            twiceKinetic += molecule.atoms[atom].mass * squaredLength(velocities[firstAtom + atom]);
        }
    });
    double highest = twiceKinetic / (kBoltzmann * std::max(dynamics.degreesOfFreedom(), 1.0));
    if (dynamics.intervals.thermostat > 0) {
        for (const CouplingGroup& group : dynamics.couplingGroups) {
            highest = std::max(highest, group.time >= 0 ? group.temperature : 0);
        }
    }
    // Atoms that start at rest say nothing about how fast they will move.
    constexpr double kRoomTemperature = 300;
    return highest > 0 ? highest : kRoomTemperature;
}

}  // namespace lockstep
