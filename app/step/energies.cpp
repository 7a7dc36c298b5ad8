#include "app/step/energies.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/core/units.hpp"

namespace lockstep {

double Energies::operator[](std::string_view name) const {
    const auto term = std::ranges::find(terms, name, &NamedValues::value_type::first);
    return terms.at(term - terms.begin()).second;
}

EnergyBook::EnergyBook(const System& system)
    : potential_(system),
      volume_(system.box.volume()),
      degreesOfFreedom_(system.dynamics.degreesOfFreedom()),
      hasThermostat_(system.dynamics.intervals.thermostat > 0) {}

Energies EnergyBook::balance(std::int64_t step, const EnergySums& sums, double kinetic,
                             double thermostatEnergy) const {
    const Potential parts = potential_.balance(sums, volume_, 0);
    const double potential = parts.total;
    Energies energies{step, parts.terms, {}, parts.virial};
    energies.conserved = potential + kinetic - thermostatEnergy;
    const double barPerEnergy = 2 * kBarPerPressureUnit / (3 * volume_);

    energies.terms.emplace_back("Potential", potential);
    energies.terms.emplace_back("Kinetic En.", kinetic);
    energies.terms.emplace_back("Total Energy", potential + kinetic);
    if (hasThermostat_) {
        energies.terms.emplace_back("Conserved En.", energies.conserved);
    }
    energies.terms.emplace_back("Temperature",
                                degreesOfFreedom_ > 0 ? 2 * kinetic / (kBoltzmann * degreesOfFreedom_) : 0);
    if (parts.dispersionVirial) {
        energies.terms.emplace_back("Pres. DC (bar)", -3 * *parts.dispersionVirial * barPerEnergy);
    }
    energies.terms.emplace_back(
        "Pressure (bar)",
        (kinetic - energies.virial[0] - energies.virial[1] - energies.virial[2]) * barPerEnergy);
    energies.terms.insert(energies.terms.end(), parts.slopes.begin(), parts.slopes.end());
    return energies;
}

void DriftMeter::add(double time, double energy) {
    const double late = time - meanTime_;
    ++count_;
    meanTime_ += late / count_;
    meanEnergy_ += (energy - meanEnergy_) / count_;
    timeSpread_ += late * (time - meanTime_);
    jointSpread_ += late * (energy - meanEnergy_);
}

}  // namespace lockstep
