#include "app/step/energies.hpp"

#include <algorithm>
#include <cmath>
#include <stdexcept>

#include "kernels/core/units.hpp"

namespace lockstep {
namespace {

constexpr const char* kConserved = "Conserved En.";

double temperatureOf(double kinetic, double degreesOfFreedom) {
    return degreesOfFreedom > 0 ? 2 * kinetic / (kBoltzmann * degreesOfFreedom) : 0;
}

double meanOfDiagonal(const std::array<double, 6>& tensor) {
    return (tensor[0] + tensor[1] + tensor[2]) / 3;
}

void addTensor(const std::string& name, const std::array<double, 6>& tensor, NamedValues& values) {
    for (int row = 0; row < 3; ++row) {
        for (int column = 0; column < 3; ++column) {
            values.emplace_back(name + '-' + "XYZ"[row] + "XYZ"[column],
                                tensor[row == column ? row : row + column + 2]);
        }
    }
}

}  // namespace

double Energies::operator[](std::string_view name) const {
    for (const NamedValues* values : {&terms, &details}) {
        if (const auto found = std::ranges::find(*values, name, &NamedValues::value_type::first);
            found != values->end()) {
            return found->second;
        }
    }
    throw std::out_of_range(std::string(name));
}

void Energies::includeBarostat(double energy) {
    conserved += energy;
    std::ranges::find(terms, kConserved, &NamedValues::value_type::first)->second = conserved;
}

EnergyEvaluator::EnergyEvaluator(const System& system)
    : system_(system), dynamics_(system.dynamics), potential_(system), mass_(system.topology.totalMass()) {
    for (const MoleculeBlock& block : system.topology.blocks) {
        constraints_ +=
            block.count * static_cast<double>(system.topology.moleculeTypes[block.type].constraints.size());
    }
}

Energies EnergyEvaluator::compute(std::int64_t step, const EnergySums& sums, const Kinetics& kinetics,
                                  const Box& box) const {
    KineticSum twice;
    for (const KineticSum& group : kinetics.halfSteps) {
        group.addTo(twice);
    }
    const double kinetic = energyOf(twice) / 2;
    const Potential potential = potential_.compute(sums, box.volume(), twice[6] / 2, system_.lambdasAt(step));
    const Stress stress = Stress::of(potential.virial, twice, box.volume());

    Energies energies{.step = step,
                      .terms = potential.terms,
                      .virial = stress.virial,
                      .pressure = stress.pressure,
                      .conserved = potential.total + kinetic - kinetics.thermostatEnergy};
    NamedValues& terms = energies.terms;
    terms.emplace_back("Potential", potential.total);
    terms.emplace_back("Kinetic En.", kinetic);
    terms.emplace_back("Total Energy", potential.total + kinetic);
    if (dynamics_.countsHeat() && (dynamics_.intervals.thermostat > 0 || dynamics_.intervals.barostat > 0)) {
        terms.emplace_back(kConserved, energies.conserved);
    }
    terms.emplace_back("Temperature", temperatureOf(kinetic, dynamics_.degreesOfFreedom()));
    if (potential.dispersionVirial) {
        terms.emplace_back("Pres. DC (bar)",
                           -*potential.dispersionVirial * Stress::barPerEnergy(box.volume()));
    }
    terms.emplace_back("Pressure (bar)", meanOfDiagonal(energies.pressure));
    terms.insert(terms.end(), potential.dhdl.begin(), potential.dhdl.end());
    if (constraints_ > 0) {
        energies.constraintError = std::sqrt(sums.squaredConstraintErrors() / constraints_);
    }
    addDetails(kinetics, box, energies);
    return energies;
}

void EnergyEvaluator::addDetails(const Kinetics& kinetics, const Box& box, Energies& energies) const {
    NamedValues& details = energies.details;
    if (dynamics_.intervals.barostat > 0) {
        const double work =
            box.volume() * dot(dynamics_.barostat.pressure, Double3{1, 1, 1}) / (3 * kBarPerPressureUnit);
        details = {{"Box-X", box.vectors.xx}, {"Box-Y", box.vectors.yy}, {"Box-Z", box.vectors.zz}};
        details.emplace_back("Volume", box.volume());
        details.emplace_back("Density", kDensityUnit * mass_ / box.volume());
        details.emplace_back("pV", work);
        details.emplace_back("Enthalpy", energies["Total Energy"] + work);
    }
    const std::array<double, 6>& pressure = energies.pressure;
    addTensor("Vir", energies.virial, details);
    addTensor("Pres", pressure, details);
    details.emplace_back("#Surf*SurfTen", (pressure[2] - (pressure[0] + pressure[1]) / 2) * box.vectors.zz);
    for (std::size_t index = 0; index < kinetics.halfSteps.size(); ++index) {
        const CouplingGroup& group = dynamics_.couplingGroups[index];
        details.emplace_back("T-" + group.name,
                             temperatureOf(energyOf(kinetics.halfSteps[index]) / 2, group.degreesOfFreedom));
    }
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
