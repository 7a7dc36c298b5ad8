#include "app/step/potential.hpp"

namespace lockstep {

PotentialEvaluator::PotentialEvaluator(const System& system)
    : corrections_(system),
      perturbation_(system.perturbation),
      correctsDispersion_(system.interactions.dispersionCorrection != DispersionCorrection::None) {
    const Topology& topology = system.topology;
    const auto add = [&](const char* name, EnergyTerm term, bool present) {
        if (present) {
            terms_.emplace_back(name, term);
        }
    };
    const auto addKindsOf = [&](EnergyGroup group) {
        for (int index = 0; index < kTermKinds; ++index) {
            const auto kind = static_cast<TermKind>(index);
            add(formOf(kind).energyName, static_cast<EnergyTerm>(kind),
                formOf(kind).group == group && topology.hasTerm(kind));
        }
    };
    addKindsOf(EnergyGroup::Bonded);
    const bool hasPairs = topology.hasTerm(TermKind::Pair14) || topology.hasTerm(TermKind::ChargedPair14);
    add(formOf(TermKind::Pair14).energyName, static_cast<EnergyTerm>(TermKind::Pair14), hasPairs);
    add("Coulomb-14", EnergyTerm::Coulomb14, hasPairs);
    add("LJ (SR)", EnergyTerm::LennardJones, true);
    add("Disper. corr.", EnergyTerm::DispersionCorrection, correctsDispersion_);
    add("Coulomb (SR)", EnergyTerm::Coulomb, true);
    add("Coul. recip.", EnergyTerm::CoulombReciprocal, system.interactions.usesMesh);
    add("LJ recip.", EnergyTerm::LennardJonesReciprocal, system.interactions.dispersionTolerance.has_value());
    add("Position Rest.", EnergyTerm::PositionRestraint, topology.hasHarmonicPositionRestraints());
    add("Flat-b. P-R.", EnergyTerm::FlatBottomedRestraint, topology.hasFlatBottomedRestraints());
    addKindsOf(EnergyGroup::Restraint);
    add("COM Pull En.", EnergyTerm::Pull, !system.pull.coordinates.empty());
}

Potential PotentialEvaluator::compute(const EnergySums& sums, double volume, double kineticDhdl,
                                      const Lambdas& lambdas) const {
    const Corrections corrections = corrections_.at(volume, lambdas);
    std::array<double, kEnergyTerms> constants{};
    constants[static_cast<int>(EnergyTerm::DispersionCorrection)] = corrections.dispersionEnergy;
    constants[static_cast<int>(EnergyTerm::LennardJones)] = corrections.dispersionSelfEnergy;
    constants[static_cast<int>(EnergyTerm::Coulomb)] = corrections.coulombSelfEnergy;
    constants[static_cast<int>(EnergyTerm::CoulombReciprocal)] = corrections.netChargeEnergy;

    Potential potential;
    for (const auto& [name, term] : terms_) {
        potential.total +=
            potential.terms.emplace_back(name, sums.energy(term) + constants[static_cast<int>(term)]).second;
    }
    potential.virial = corrections_.virialAt(lambdas).addedTo(sums, volume);
    if (correctsDispersion_) {
        potential.dispersionVirial = corrections.dispersionVirial;
    }
    if (perturbation_) {
        potential.dhdl = dhdlOf(sums, volume, kineticDhdl);
    }
    return potential;
}

NamedValues PotentialEvaluator::dhdlOf(const EnergySums& sums, double volume, double kineticDhdl) const {
    constexpr std::array<const char*, kLambdas> kNames{"dVremain/dl", "dEkin/dl",    "dVcoul/dl",
                                                       "dVvdw/dl",    "dVbonded/dl", "dVrestraint/dl"};
    const Corrections corrections = corrections_.dhdlAt(volume);
    std::array<double, kLambdas> constants{};
    constants[static_cast<int>(Lambda::Mass)] = kineticDhdl;
    constants[static_cast<int>(Lambda::Coulomb)] =
        corrections.coulombSelfEnergy + corrections.netChargeEnergy;
    constants[static_cast<int>(Lambda::LennardJones)] =
        corrections.dispersionEnergy + corrections.dispersionSelfEnergy;

    const std::array<bool, kLambdas>& apart = perturbation_->reportedApart;
    std::array<double, kLambdas> dhdl{};
    for (int part = 0; part < kLambdas; ++part) {
        dhdl[apart[part] ? part : static_cast<int>(Lambda::Remainder)] +=
            sums.dhdl(static_cast<Lambda>(part)) + constants[part];
    }
    NamedValues named;
    for (int part = 0; part < kLambdas; ++part) {
        if (apart[part]) {
            named.emplace_back(kNames[part], dhdl[part]);
        }
    }
    return named;
}

}  // namespace lockstep
