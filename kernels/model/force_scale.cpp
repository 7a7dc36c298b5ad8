#include "kernels/model/force_scale.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/units.hpp"
#include "kernels/model/starting_force.hpp"

namespace lockstep {
namespace {

/// The coefficient of the largest magnitude.
double largestOf(std::span<const double> coefficients) {
    return std::ranges::max(coefficients, {}, [](double coefficient) { return std::abs(coefficient); });
}

/// The force constant of a term as a spring on its atoms, in kJ/mol/nm^2.
double springConstantOf(TermKind kind, const TermParameters& parameters) {
    constexpr double kSquaredLever = 0.01;  // Of an angle, in nm^2.
    switch (kind) {
        case TermKind::Bond:
        case TermKind::HarmonicPotential:
            return parameters[1];
        case TermKind::RestraintPotential:
            return parameters[3];
        case TermKind::QuarticBond:
            return 2 * parameters[0] * parameters[1];
        case TermKind::UreyBradley:
            return std::max(parameters[1] / kSquaredLever, parameters[3]);
        case TermKind::DihedralRestraint:
            return parameters[2] / kSquaredLever;
        case TermKind::Angle:
        case TermKind::CosineAngle:
        case TermKind::RestrictedAngle:
        case TermKind::ProperDihedral:
        case TermKind::RestrictedDihedral:
        case TermKind::HarmonicImproper:
        case TermKind::ImproperDihedral:
            return parameters[1] / kSquaredLever;
        case TermKind::RyckaertBellemans:
        case TermKind::FourierDihedral:
            return largestOf(parameters) / kSquaredLever;
        case TermKind::BendingTorsion:
            return parameters[0] * largestOf(std::span(parameters).subspan(1)) / kSquaredLever;
        // A map is softer than the dihedrals that it corrects, and pairs are no springs.
        case TermKind::CorrectionMap:
        case TermKind::Pair14:
        case TermKind::ChargedPair14:
        case TermKind::ListedPair:
        case TermKind::PerturbedExclusion:
        case TermKind::Count:
            break;
    }
    return 0;
}

double stiffestSpring(const Topology& topology) {
    double stiffest = 0;
    const auto includeTerms = [&](const std::vector<BondedTerm>& terms) {
        for (const BondedTerm& term : terms) {
            stiffest =
                std::max({stiffest, std::abs(springConstantOf(term.kind, term.parameters)),
                          std::abs(springConstantOf(term.kind, term.parametersB.value_or(term.parameters)))});
        }
    };
    for (const MoleculeType& molecule : topology.moleculeTypes) {
        includeTerms(molecule.terms);
    }
    includeTerms(topology.intermolecularTerms);
    for (const PositionRestraint& restraint : topology.positionRestraints) {
        stiffest = std::max({stiffest, length(restraint.spring.stiffness),
                             length(restraint.springB.value_or(restraint.spring).stiffness)});
    }
    return stiffest;
}

double typicalForce(const System& system) {
    const Topology& topology = system.topology;
    const double thermal = kBoltzmann * system.expectedTemperature();
    // Two charges of mean size, a hydrogen bond apart.
    constexpr double kContactSquared = 0.025;
    const double meanSquaredCharge =
        std::max(topology.sumOfSquaredCharges(EndState::A), topology.sumOfSquaredCharges(EndState::B)) /
        system.atoms();
    return std::max({1.0, system.interactions.coulombFactor * meanSquaredCharge / kContactSquared,
                     hardestWallForce(topology, thermal), std::sqrt(thermal * stiffestSpring(topology))});
}

}  // namespace

float scaleForRange(double range) {
    return static_cast<float>(std::exp2(std::floor(std::log2(0x1p31 / range))));
}

ForceScale chooseForceScale(const System& system) {
    constexpr double kHeadroom = 500;
    // Several large forces may meet in one atom, and the atoms that they launch collide harder than they
    // began.
    constexpr double kHeadroomAtStart = 16;
    const double usual = kHeadroom * typicalForce(system);
    const double limit = std::ldexp(usual, kMostWidening);
    const double atStart = kHeadroomAtStart * largestStartingForce(system, usual / kHeadroomAtStart, limit);
    return {scaleForRange(usual), scaleForRange(std::clamp(atStart, usual, limit))};
}

}  // namespace lockstep
