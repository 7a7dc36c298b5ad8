#include "kernels/model/force_scale.hpp"

#include <algorithm>
#include <cmath>

#include "kernels/core/units.hpp"

namespace lockstep {

float scaleForRange(double range) {
    return static_cast<float>(std::exp2(std::floor(std::log2(0x1p31 / range))));
}

float chooseForceScale(const System& system) {
    const Topology& topology = system.topology;
    const double thermal = kBoltzmann * system.expectedTemperature();

    // Two charges of mean size, a hydrogen bond apart.
    constexpr double kContactSquared = 0.025;
    const double squaredCharges =
        std::max(topology.sumOfSquaredCharges(EndState::A), topology.sumOfSquaredCharges(EndState::B));
    double typical =
        std::max(1.0, system.interactions.coulombFactor * squaredCharges / system.atoms() / kContactSquared);

    // The repulsive wall, as far up as collisions reach.
    const std::vector<double> countsA = topology.atomTypeCounts(EndState::A);
    const std::vector<double> countsB = topology.atomTypeCounts(EndState::B);
    for (int type = 0; type < topology.atomTypes; ++type) {
        const LennardJones& pair = topology.lennardJones(type, type);
        if (countsA[type] + countsB[type] > 0 && pair.c12 > 0) {
            const double energy = thermal + square(pair.c6) / (4 * pair.c12);
            typical = std::max(typical, 24 * energy / std::pow(pair.c12 / (4 * energy), 1.0 / 12));
        }
    }

    // A bond holding the thermal energy.
    for (const MoleculeType& molecule : topology.moleculeTypes) {
        for (const BondedTerm& term : molecule.terms) {
            if (term.isChemicalBond()) {
                typical = std::max(typical, std::sqrt(thermal * std::abs(term.stiffness())));
            }
        }
    }
    constexpr double kHeadroom = 500;
    return scaleForRange(kHeadroom * typical);
}

}  // namespace lockstep
