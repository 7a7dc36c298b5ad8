#include "app/step/energies.hpp"

#include <algorithm>
#include <stdexcept>

#include "kernels/core/units.hpp"

namespace lockstep {

double Energies::operator[](std::string_view name) const {
    const auto term = std::ranges::find(terms, name, &std::pair<std::string_view, double>::first);
    return terms.at(term - terms.begin()).second;
}

EnergyBook::EnergyBook(const System& system)
    : corrections_(computeCorrections(system)),
      volume_(system.box.volume()),
      degreesOfFreedom_(system.dynamics.degreesOfFreedom()),
      hasThermostat_(system.dynamics.intervals.thermostat > 0) {
    const Topology& topology = system.topology;
    present_.fill(true);
    for (int kind = 0; kind < kTermKinds; ++kind) {
        present_[kind] = topology.hasTerm(static_cast<TermKind>(kind));
    }
    present_[static_cast<int>(EnergyTerm::Coulomb14)] = topology.hasTerm(TermKind::Pair14);
    present_[static_cast<int>(EnergyTerm::DispersionCorrection)] =
        system.interactions.dispersionCorrection != DispersionCorrection::None;
    present_[static_cast<int>(EnergyTerm::CoulombReciprocal)] = system.interactions.usesMesh;
}

Energies EnergyBook::balance(std::int64_t step, const EnergySums& sums, double kinetic,
                             double thermostatEnergy) const {
    constexpr std::array<const char*, kEnergyTerms - kTermKinds> kOtherNames{
        "Coulomb-14", "LJ (SR)", "Disper. corr.", "Coulomb (SR)", "Coul. recip."};
    std::array<double, kEnergyTerms> constants{};
    constants[static_cast<int>(EnergyTerm::DispersionCorrection)] = corrections_.dispersionEnergy;
    constants[static_cast<int>(EnergyTerm::Coulomb)] = corrections_.coulombSelfEnergy;
    constants[static_cast<int>(EnergyTerm::CoulombReciprocal)] = corrections_.netChargeEnergy;

    Energies energies{step};
    double potential = 0;
    for (int term = 0; term < kEnergyTerms; ++term) {
        if (present_[term]) {
            const char* name = term < kTermKinds ? formOf(static_cast<TermKind>(term)).energyName
                                                 : kOtherNames[term - kTermKinds];
            potential += energies.terms.emplace_back(name, sums[term] + constants[term]).second;
        }
    }
    for (int element = 0; element < 6; ++element) {
        energies.virial[element] =
            sums.virial(element) +
            (element < 3 ? corrections_.dispersionVirial + corrections_.netChargeVirial : 0);
    }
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
    if (present_[static_cast<int>(EnergyTerm::DispersionCorrection)]) {
        energies.terms.emplace_back("Pres. DC (bar)", -3 * corrections_.dispersionVirial * barPerEnergy);
    }
    energies.terms.emplace_back(
        "Pressure (bar)",
        (kinetic - energies.virial[0] - energies.virial[1] - energies.virial[2]) * barPerEnergy);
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
