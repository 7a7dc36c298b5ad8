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

double whereItFallsTo(double value, double (*function)(double)) {
    double low = 0;
    double high = 10;
    for (int halving = 0; halving < 60; ++halving) {
        const double middle = (low + high) / 2;
        (function(middle) > value ? low : high) = middle;
    }
    return low;
}

double Interactions::beta() const {
    return whereItFallsTo(ewaldTolerance, [](double x) { return std::erfc(x); }) / cutoff;
}

LambdaValues LambdaPath::at(std::int64_t step) const {
    const double share = start + static_cast<double>(step) * perStep;
    LambdaValues lambdas{};
    lambdas.fill(share);
    if (!states.empty()) {
        const double place = std::clamp(share, 0.0, 1.0) * static_cast<double>(states.size() - 1);
        const LambdaValues& below = states[static_cast<int>(std::floor(place))];
        const LambdaValues& above = states[static_cast<int>(std::ceil(place))];
        for (int part = 0; part < kLambdas; ++part) {
            lambdas[part] = std::lerp(below[part], above[part], place - std::floor(place));
        }
    }
    return lambdas;
}

Lambdas System::lambdasAt(std::int64_t step) const {
    Lambdas lambdas;
    if (perturbation) {
        const LambdaValues now =
            perturbation->changes() ? perturbation->path.at(step) : perturbation->lambdas;
        for (int part = 0; part < kLambdas; ++part) {
            lambdas.values[part] = static_cast<float>(now[part]);
            lambdas.changes[part] = static_cast<float>(now[part] - perturbation->lambdas[part]);
        }
    }
    return lambdas;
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
    if (dynamics.intervals.thermostat > 0 || dynamics.integrator == IntegratorKind::Langevin) {
        for (const CouplingGroup& group : dynamics.couplingGroups) {
            highest = std::max(highest, group.time >= 0 ? group.temperature : 0);
        }
    }
    // Atoms that start at rest say nothing about how fast they will move.
    constexpr double kRoomTemperature = 300;
    return highest > 0 ? highest : kRoomTemperature;
}

}  // namespace lockstep
