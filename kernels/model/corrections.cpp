#include "kernels/model/corrections.hpp"

#include <cmath>

#include "kernels/core/units.hpp"

namespace lockstep {
namespace {

/// The mean over all distinct pairs of atoms that are not excluded.
LennardJones meanLennardJones(const Topology& topology) {
    LennardJones sum;
    double pairs = 0;
    const auto add = [&](int a, int b, double weight) {
        sum.c6 += weight * topology.lennardJones(a, b).c6;
        sum.c12 += weight * topology.lennardJones(a, b).c12;
        pairs += weight;
    };
    const std::vector<double> counts = topology.atomTypeCounts();
    for (int a = 0; a < topology.atomTypes; ++a) {
        for (int b = 0; b < topology.atomTypes; ++b) {
            add(a, b, counts[a] * (counts[b] - (a == b ? 1 : 0)));
        }
    }
    for (const MoleculeBlock& block : topology.blocks) {
        const MoleculeType& molecule = topology.moleculeTypes[block.type];
        for (int atom = 0; atom < molecule.size(); ++atom) {
            for (const int other : molecule.exclusions[atom]) {
                add(molecule.atoms[atom].type, molecule.atoms[other].type, -block.count);
            }
        }
    }
    return pairs > 0 ? LennardJones{sum.c6 / pairs, sum.c12 / pairs} : LennardJones{};
}

/// Adds what cutting off, and shifting, the term `coefficient / r^power` leaves out of a uniform fluid.
void addTail(const System& system, double coefficient, int power, bool withVirial, Corrections& corrections) {
    const double cutoff = system.interactions.cutoff;
    const double atoms = system.atoms();
    const double density = atoms / system.box.volume();
    const double shift = system.interactions.shiftLennardJones ? std::pow(cutoff, -power) : 0;
    const double beyond = 4 * kPi * std::pow(cutoff, 3 - power) / (power - 3);
    const double within = 4 * kPi / 3 * std::pow(cutoff, 3) * shift;
    corrections.dispersionEnergy += coefficient * atoms / 2 * (density * (beyond + within) - shift);
    if (withVirial) {
        corrections.dispersionVirial -= coefficient * atoms * density * power * beyond / 12;
    }
}

}  // namespace

Corrections computeCorrections(const System& system) {
    using enum DispersionCorrection;
    const Interactions& interactions = system.interactions;
    Corrections corrections;

    const DispersionCorrection kind = interactions.dispersionCorrection;
    if (kind != None) {
        const LennardJones mean = meanLennardJones(system.topology);
        const bool withVirial = kind == EnergyAndPressure || kind == AllEnergyAndPressure;
        addTail(system, -mean.c6, 6, withVirial, corrections);
        if (kind == AllEnergy || kind == AllEnergyAndPressure) {
            addTail(system, mean.c12, 12, withVirial, corrections);
        }
    }

    if (interactions.usesMesh) {
        const double beta = interactions.beta();
        const double volume = system.box.volume();
        corrections.ewaldSelfEnergy =
            -interactions.coulombFactor * beta / std::sqrt(kPi) * system.topology.sumOfSquaredCharges();
        corrections.netChargeEnergy = -interactions.coulombFactor * kPi *
                                      square(system.topology.totalCharge()) / (2 * volume * square(beta));
        // The exact derivative is -E/2. GROMACS uses -E/V, and the two programs' pressures have to compare.
        corrections.netChargeVirial = -corrections.netChargeEnergy / volume;
    }
    return corrections;
}

}  // namespace lockstep
