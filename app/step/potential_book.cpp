#include "app/step/potential_book.hpp"

namespace lockstep {

PotentialBook::PotentialBook(const System& system) : corrections_(system) {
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

Potential PotentialBook::balance(const EnergySums& sums, double volume, double /*kineticSlope*/) const {
    const Corrections corrections = corrections_.at(volume);
    constexpr std::array<const char*, kEnergyTerms - kTermKinds> kOtherNames{
        "Coulomb-14", "LJ (SR)", "Disper. corr.", "Coulomb (SR)", "Coul. recip."};
    std::array<double, kEnergyTerms> constants{};
    constants[static_cast<int>(EnergyTerm::DispersionCorrection)] = corrections.dispersionEnergy;
    constants[static_cast<int>(EnergyTerm::Coulomb)] = corrections.coulombSelfEnergy;
    constants[static_cast<int>(EnergyTerm::CoulombReciprocal)] = corrections.netChargeEnergy;

    Potential potential;
    for (int term = 0; term < kEnergyTerms; ++term) {
        if (present_[term]) {
            const char* name = term < kTermKinds ? formOf(static_cast<TermKind>(term)).energyName
                                                 : kOtherNames[term - kTermKinds];
            potential.total += potential.terms.emplace_back(name, sums[term] + constants[term]).second;
        }
    }
    for (int element = 0; element < 6; ++element) {
        potential.virial[element] =
            sums.virial(element) +
            (element < 3 ? corrections.dispersionVirial + corrections.netChargeVirial : 0);
    }
    if (present_[static_cast<int>(EnergyTerm::DispersionCorrection)]) {
        potential.dispersionVirial = corrections.dispersionVirial;
    }
    return potential;
}

}  // namespace lockstep
