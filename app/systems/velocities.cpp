#include "app/systems/velocities.hpp"

#include <cmath>
#include <span>

#include "app/systems/draws.hpp"
#include "kernels/core/units.hpp"

namespace lockstep {
namespace {

/// Cancels the relative motion along each constraint in turn, with impulses that conserve momentum.
void projectOntoConstraints(const MoleculeType& molecule, std::span<const Double3> positions,
                            std::span<Double3> velocities) {
    const auto cancel = [&](int a, int b) {
        const Double3 bond = positions[b] - positions[a];
        const double massA = molecule.atoms[a].mass;
        const double massB = molecule.atoms[b].mass;
        const Double3 change =
            bond * (dot(velocities[b] - velocities[a], bond) / (squaredLength(bond) * (massA + massB)));
        velocities[a] += change * massB;
        velocities[b] -= change * massA;
    };
    constexpr int kSweeps = 16;  // Each leaves about half of a water's error.
    for (int sweep = 0; sweep < kSweeps; ++sweep) {
        for (const Constraint& constraint : molecule.constraints) {
            cancel(constraint.atoms[0], constraint.atoms[1]);
        }
        for (const Settle& settle : molecule.settles) {
            cancel(settle.atoms[0], settle.atoms[1]);
            cancel(settle.atoms[0], settle.atoms[2]);
            cancel(settle.atoms[1], settle.atoms[2]);
        }
    }
}

}  // namespace

std::vector<Double3> drawVelocities(const System& system, double temperature) {
    Random random = randomFor(Draw::Velocities, system.dynamics.seed);
    std::vector<Double3> velocities;
    velocities.reserve(system.atoms());
    Double3 momentum;
    double twiceKinetic = 0;
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (const Atom& atom : molecule.atoms) {
            const double spread = std::sqrt(kBoltzmann * temperature / atom.mass);
            velocities.push_back(Double3{random.normal(), random.normal(), random.normal()} * spread);
        }
        const std::span<Double3> own = std::span(velocities).subspan(firstAtom);
        projectOntoConstraints(molecule, std::span(system.positions).subspan(firstAtom), own);
        for (int atom = 0; atom < molecule.size(); ++atom) {
            momentum += own[atom] * molecule.atoms[atom].mass;
            twiceKinetic += molecule.atoms[atom].mass * squaredLength(own[atom]);
        }
    });

    const Double3 drift = momentum * (1 / system.topology.totalMass());
    const double wanted = system.dynamics.degreesOfFreedom() * kBoltzmann * temperature;
    const double scale = std::sqrt(wanted / (twiceKinetic - dot(momentum, drift)));
    for (Double3& velocity : velocities) {
        velocity = (velocity - drift) * scale;
    }
    return velocities;
}

}  // namespace lockstep
