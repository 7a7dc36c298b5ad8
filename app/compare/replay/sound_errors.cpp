#include "app/compare/replay/sound_errors.hpp"

#include <algorithm>
#include <map>

#include "kernels/core/units.hpp"
#include "kernels/pairlist/buffer_model.hpp"

namespace lockstep::compare {
namespace {

/// Atoms that a missed pair affects alike.
struct PairPartner {
    int type = 0;
    double charge = 0, mass = 0;

    auto operator<=>(const PairPartner&) const = default;
};

/// How many atoms there are of each kind. A perturbed atom counts half in each state.
std::map<PairPartner, double> countPartners(const Topology& topology) {
    std::map<PairPartner, double> counts;
    for (const MoleculeBlock& block : topology.blocks) {
        const MoleculeType& molecule = topology.moleculeTypes[block.type];
        // The force on a virtual site moves other atoms of its molecule.
        double lightest = HUGE_VAL;
        for (const Atom& atom : molecule.atoms) {
            lightest = atom.mass > 0 ? std::min(lightest, atom.mass) : lightest;
        }
        for (const Atom& atom : molecule.atoms) {
            for (const EndState state : {EndState::A, EndState::B}) {
                const auto [charge, type] = atom.in(state);
                counts[{type, std::abs(charge), atom.mass > 0 ? atom.mass : lightest}] += block.count / 2.0;
            }
        }
    }
    return counts;
}

/// The Coulomb energy of two unit charges that the pair kernel computes, up to a constant.
double pairCoulombEnergy(const Interactions& interactions, double distance) {
    return interactions.coulombFactor *
           (interactions.usesMesh ? std::erfc(interactions.beta() * distance) / distance
                                  : 1 / distance + interactions.reactionField.value_or(0) * square(distance));
}

/// The energy error that the list may make, in kJ/mol/ps per atom.
double allowedDrift(const System& system, const Grouping& grouping) {
    const ListRequest& list = system.list;
    if (list.driftTolerance > 0) {
        return list.driftTolerance;
    }
    const double buffer = std::max(0.0, list.radius - system.interactions.cutoff);
    return std::max(ListRequest{}.driftTolerance,
                    BufferModel(system, grouping).errorOf(list.lifetime, buffer).drift);
}

}  // namespace

/// A pair that gets some way inside the cut-off unseen misses an energy, and an impulse of that energy over
/// its speed. The tolerance bounds the sum of those energies, and so the number of such pairs.
MissedPairs::MissedPairs(const System& system, const Grouping& grouping, double time) {
    constexpr double kDepth = 0.05;  // nm
    const Interactions& interactions = system.interactions;
    const double coulomb = std::abs(pairCoulombEnergy(interactions, interactions.cutoff - kDepth) -
                                    pairCoulombEnergy(interactions, interactions.cutoff));
    const double end = interactions.lennardJonesEnd();
    const double dispersion = std::pow(end - kDepth, -6) - std::pow(end, -6);
    const double repulsion = std::pow(end - kDepth, -12) - std::pow(end, -12);
    const double thermalEnergy = kBoltzmann * system.expectedTemperature();

    const std::map<PairPartner, double> counts = countPartners(system.topology);
    double missedEnergy = 0;
    double kickEnergy = 0;
    for (const auto& [atom, atoms] : counts) {
        for (const auto& [partner, partners] : counts) {
            const LennardJones& pair = system.topology.lennardJones(atom.type, partner.type);
            const double missed = coulomb * atom.charge * partner.charge +
                                  std::abs(pair.c6 * dispersion - pair.c12 * repulsion);
            const double speed =
                std::max(std::sqrt(thermalEnergy * (1 / atom.mass + 1 / partner.mass)), kDepth / time);
            const double kick = missed / speed / atom.mass;
            largestKick = std::max(largestKick, kick);
            missedEnergy += atoms * partners * missed;
            kickEnergy += atoms * partners * atom.mass * square(kick);
        }
    }
    energy = missedEnergy > 0 ? allowedDrift(system, grouping) * kickEnergy / missedEnergy : 0;
}

std::vector<double> constraintErrors(const System& system, const std::vector<Position>& positions,
                                     const Box& box) {
    constexpr double kMostRelativeError = 2e-4;  // Twice the usual shake-tol.
    const Metric metric(box);
    std::vector<double> errors(system.atoms());
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (const Constraint& constraint : molecule.constraints) {
            const int a = firstAtom + constraint.atoms[0];
            const int b = firstAtom + constraint.atoms[1];
            const double error =
                std::min(std::abs(length(metric.between(positions[a], positions[b])) - constraint.length),
                         kMostRelativeError * constraint.length);
            errors[a] = std::max(errors[a], error);
            errors[b] = std::max(errors[b], error);
        }
    });
    return errors;
}

}  // namespace lockstep::compare
