#include "app/systems/builtin.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "kernels/model/limits.hpp"

namespace lockstep {
namespace {

using Catch::Approx;
using Catch::Matchers::ContainsSubstring;

/// The shortest distance between two molecules' atoms that are both at least as heavy as `lightest`.
double closestContact(const System& system, double lightest) {
    std::vector<std::pair<Position, int>> atoms;  // With the first atom of their molecules.
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (int atom = 0; atom < molecule.size(); ++atom) {
            if (molecule.atoms[atom].mass >= lightest) {
                atoms.emplace_back(system.box.toPosition(system.positions[firstAtom + atom], 0), firstAtom);
            }
        }
    });
    const Metric metric(system.box);
    float closest = 1;
    for (const auto& [position, molecule] : atoms) {
        for (const auto& [other, otherMolecule] : atoms) {
            if (molecule < otherMolecule) {
                closest = std::min(closest, length(metric.between(position, other)));
            }
        }
    }
    return closest;
}

TEST_CASE("A built-in system is a neutral liquid of the size asked for") {
    const std::string name = GENERATE("argon", "water", "polymer");
    const int atoms = GENERATE(400, 1000, 3001, 50'000);
    CAPTURE(name, atoms);
    const System system = buildSystem(name, atoms, 1);
    const bool isArgon = name == "argon";

    CHECK(std::abs(system.atoms() - atoms) <= (isArgon ? 0 : 1));
    CHECK(system.topology.sumOverAtoms([](const Atom&) { return 1; }) == system.atoms());
    CHECK(system.topology.totalCharge() == Approx(0).margin(1e-9));
    const double gramsPerMillilitre = system.topology.totalMass() / system.box.volume() / 602.214;
    CHECK(gramsPerMillilitre == Approx(isArgon ? 1.374 : 1).margin(0.02));
    CHECK(system.interactions.usesMesh != isArgon);
    CHECK(featuresBeyondKernels(system).empty());
}

TEST_CASE("Every small size can be built, with no close contacts") {
    const auto [name, fewest] =
        GENERATE(table<std::string, int>({{"argon", 100}, {"water", 300}, {"polymer", 400}}));
    for (int atoms = fewest; atoms < 2000; atoms += 29) {
        CAPTURE(name, atoms);
        const System system = buildSystem(name, atoms, atoms);
        CHECK(featuresBeyondKernels(system).empty());
        CHECK(closestContact(system, 2) > 0.25);
        CHECK(closestContact(system, 0) > 0.1);
    }
}

TEST_CASE("The velocities have the set temperature, no drift and no motion along constraints") {
    System system = buildSystem("polymer", 3000, 1);
    Double3 momentum;
    double fastestStretch = 0;
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int first) {
        const auto measure = [&](const auto& constraint) {
            const int a = first + constraint.atoms[0];
            const int b = first + constraint.atoms[1];
            const Double3 direction = normalized(system.positions[a] - system.positions[b]);
            fastestStretch = std::max(fastestStretch,
                                      std::abs(dot(system.velocities[a] - system.velocities[b], direction)));
        };
        std::ranges::for_each(molecule.constraints, measure);
        std::ranges::for_each(molecule.settles, measure);
        for (int atom = 0; atom < molecule.size(); ++atom) {
            momentum += system.velocities[first + atom] * molecule.atoms[atom].mass;
        }
    });
    // Hydrogens move at 2 nm/ps, and rounded coordinates turn their bonds by up to 0.01.
    CHECK(fastestStretch < 0.06);
    CHECK(length(momentum) / system.topology.totalMass() < 1e-5);
    system.dynamics.intervals.thermostat = 0;  // So that only the velocities count.
    CHECK(system.expectedTemperature() == Approx(300).margin(0.01));
}

TEST_CASE("The seed alone decides the state") {
    const std::string name = GENERATE("argon", "water", "polymer");
    const System system = buildSystem(name, 1000, 7);
    CHECK(system.positions == buildSystem(name, 1000, 7).positions);
    CHECK(system.velocities == buildSystem(name, 1000, 7).velocities);
    CHECK(system.positions != buildSystem(name, 1000, 8).positions);
    CHECK(system.velocities != buildSystem(name, 1000, 8).velocities);
}

TEST_CASE("An unknown name or impossible size is refused with the choices") {
    CHECK_THROWS_WITH(buildSystem("neon", 1000, 1), ContainsSubstring("argon, water or polymer"));
    CHECK_THROWS_WITH(buildSystem("polymer", 399, 1), ContainsSubstring("between 400 and"));
    CHECK_THROWS_WITH(buildSystem("water", -3, 1), ContainsSubstring("between 300 and"));
    CHECK_THROWS_WITH(buildSystem("argon", 2'000'000'000, 1), ContainsSubstring("and 100000000 atoms"));
}

}  // namespace
}  // namespace lockstep
