#include "kernels/model/corrections.hpp"

#include <cmath>

#include "kernels/core/units.hpp"
#include "kernels/model/dispersion_mesh.hpp"
#include "kernels/model/switching.hpp"

namespace lockstep {
namespace {

/// The mean over all distinct pairs of atoms that are not excluded, less the dispersion that LJ-PME carries.
LennardJones meanLennardJones(const System& system, EndState state) {
    const Topology& topology = system.topology;
    const auto onMesh = [&](int type) {
        return system.interactions.dispersionTolerance ? dispersionChargeOf(topology, type) : 0;
    };
    LennardJones sum;
    double pairs = 0;
    const auto add = [&](int a, int b, double weight) {
        sum.c6 += weight * (topology.lennardJones(a, b).c6 - onMesh(a) * onMesh(b));
        sum.c12 += weight * topology.lennardJones(a, b).c12;
        pairs += weight;
    };
    const std::vector<double> counts = topology.atomTypeCounts(state);
    for (int a = 0; a < topology.atomTypes; ++a) {
        for (int b = 0; b < topology.atomTypes; ++b) {
            add(a, b, counts[a] * (counts[b] - (a == b ? 1 : 0)));
        }
    }
    for (const MoleculeBlock& block : topology.blocks) {
        const MoleculeType& molecule = topology.moleculeTypes[block.type];
        for (int atom = 0; atom < molecule.size(); ++atom) {
            for (const int other : molecule.exclusions[atom]) {
                add(molecule.atoms[atom].in(state).type, molecule.atoms[other].in(state).type, -block.count);
            }
        }
    }
    return pairs > 0 ? LennardJones{sum.c6 / pairs, sum.c12 / pairs} : LennardJones{};
}

}  // namespace

/// Adds what the cut-off and the modifiers leave out of the term `coefficient / r^Power` in a uniform fluid.
template <int Power>
void CorrectionModel::Sum::addTail(const System& system, double coefficient, bool withVirial) {
    const Interactions& interactions = system.interactions;
    const PowerModifier<Power, double> modifier(interactions);
    const double end = interactions.lennardJonesEnd();
    const double start = interactions.lennardJonesSwitch == Switch::None ? end : interactions.switchRadius;

    // The integrals over space of the missing potential and of minus r times its derivative. Inside the
    // switch only the shift is missing, and beyond the cut-off everything.
    double radial = 4 * kPi * std::pow(end, 3 - Power) * Power / (Power - 3);
    double energy = radial / Power + 4 * kPi / 3 * std::pow(start, 3) * modifier.shift;
    constexpr int kShells = 2000;
    const double thickness = (end - start) / kShells;
    for (int shell = 0; shell < kShells; ++shell) {
        const double r = start + (shell + 0.5) * thickness;
        const double plain = std::pow(r, -Power);
        const ModifiedPower<double> kept = modifier.at(r, plain);
        energy += 4 * kPi * r * r * thickness * (plain - kept.value);
        radial += 4 * kPi * r * r * thickness * (Power * plain - kept.radial);
    }

    const double atoms = system.atoms();
    constant.dispersionEnergy -= coefficient * atoms / 2 * modifier.shift;
    timesVolume.dispersionEnergy += coefficient * square(atoms) / 2 * energy;
    if (withVirial) {
        timesVolume.dispersionVirial -= coefficient * square(atoms) * radial / 12;
    }
}

void CorrectionModel::Sum::addDispersion(const System& system, EndState state, double weight) {
    using enum DispersionCorrection;
    if (system.interactions.dispersionTolerance) {
        const double squaredCharges = system.topology.sumOverAtoms([&](const Atom& atom) {
            return square(dispersionChargeOf(system.topology, atom.in(state).type));
        });
        constant.dispersionSelfEnergy +=
            weight * squaredCharges / 2 * dispersionShareAt(0, dispersionBetaOf(system.interactions)).value;
    }
    const DispersionCorrection kind = system.interactions.dispersionCorrection;
    if (kind == None) {
        return;
    }
    const LennardJones mean = meanLennardJones(system, state);
    const bool withVirial = kind == EnergyAndPressure || kind == AllEnergyAndPressure;
    addTail<6>(system, -mean.c6 * weight, withVirial);
    if (kind == AllEnergy || kind == AllEnergyAndPressure) {
        addTail<12>(system, mean.c12 * weight, withVirial);
    }
}

void CorrectionModel::Sum::addCoulomb(const System& system, EndState state, double weight) {
    const Interactions& interactions = system.interactions;
    const double factor = interactions.coulombFactor * weight;
    const double squaredCharges = system.topology.sumOfSquaredCharges(state);
    if (interactions.usesMesh) {
        const double beta = interactions.beta();
        const double background = factor * kPi * square(system.topology.totalCharge(state));
        gaussianNetCharge -= background / (2 * square(beta));
        if (const std::optional<CompactScreening> screening = interactions.compactScreening) {
            constant.coulombSelfEnergy -=
                factor * screening->potential()[0] / (2 * interactions.coulombEnd()) * squaredCharges;
            timesVolume.netChargeEnergy -=
                background * screening->variance() * square(interactions.coulombEnd());
        } else {
            constant.coulombSelfEnergy -= factor * beta / std::sqrt(kPi) * squaredCharges;
            timesVolume.netChargeEnergy = gaussianNetCharge;
        }
    } else if (interactions.reactionField) {
        constant.coulombSelfEnergy -= factor * interactions.reactionFieldShift() / 2 * squaredCharges;
    }
}

Corrections CorrectionModel::Sum::at(double volume) const {
    return {.dispersionEnergy = constant.dispersionEnergy + timesVolume.dispersionEnergy / volume,
            .dispersionVirial = timesVolume.dispersionVirial / volume,
            .dispersionSelfEnergy = constant.dispersionSelfEnergy,
            .coulombSelfEnergy = constant.coulombSelfEnergy,
            .netChargeEnergy = timesVolume.netChargeEnergy / volume};
}

Corrections CorrectionModel::at(double volume, const Lambdas& lambdas) const {
    Corrections corrections = mixed_.at(volume);
    const Corrections slopes = dhdlAt(volume);
    for (const auto term : {&Corrections::dispersionEnergy, &Corrections::dispersionVirial,
                            &Corrections::dispersionSelfEnergy}) {
        corrections.*term += lambdas.changeOf(Lambda::LennardJones) * slopes.*term;
    }
    for (const auto term : {&Corrections::coulombSelfEnergy, &Corrections::netChargeEnergy}) {
        corrections.*term += lambdas.changeOf(Lambda::Coulomb) * slopes.*term;
    }
    return corrections;
}

VirialCorrection CorrectionModel::virialAt(const Lambdas& lambdas) const {
    const double change = lambdas.changeOf(Lambda::Coulomb);
    const double netCharge = mixed_.timesVolume.netChargeEnergy + change * dhdl_.timesVolume.netChargeEnergy;
    const double gaussian = mixed_.gaussianNetCharge + change * dhdl_.gaussianNetCharge;
    // For a net charge the exact derivative is -E/2, but GROMACS uses -E/V, and so does this, for comparable
    // pressures. The part that a tuned screening adds gets the exact derivative, so that the pressure does
    // not depend on the split.
    return {.timesVolume = at(1, lambdas).dispersionVirial - (netCharge - gaussian) / 2,
            .timesSquaredVolume = -gaussian};
}

CorrectionModel::CorrectionModel(const System& system) {
    if (!system.perturbation) {
        mixed_.addDispersion(system, EndState::A, 1);
        mixed_.addCoulomb(system, EndState::A, 1);
        return;
    }
    for (const EndState state : {EndState::A, EndState::B}) {
        mixed_.addDispersion(system, state, weightOf(state, (*system.perturbation)[Lambda::LennardJones]));
        mixed_.addCoulomb(system, state, weightOf(state, (*system.perturbation)[Lambda::Coulomb]));
        dhdl_.addDispersion(system, state, weightDerivativeOf<double>(state));
        dhdl_.addCoulomb(system, state, weightDerivativeOf<double>(state));
    }
}

}  // namespace lockstep
