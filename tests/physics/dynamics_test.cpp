#include <regex>

#include "app/systems/builtin.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/units.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/physics/series.hpp"

namespace lockstep::test {
namespace {

/// Relative, over all constraints.
double worstConstraintError(const System& system) {
    const Reference reference(system);
    double worst = 0;
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        const auto measure = [&](int a, int b, double wanted) {
            const double distance = length(reference.separation(firstAtom + a, firstAtom + b));
            worst = std::max(worst, std::abs(distance / wanted - 1));
        };
        for (const Constraint& constraint : molecule.constraints) {
            measure(constraint.atoms[0], constraint.atoms[1], constraint.length);
        }
        for (const Settle& water : molecule.settles) {
            measure(water.atoms[0], water.atoms[1], water.oxygenHydrogen);
            measure(water.atoms[0], water.atoms[2], water.oxygenHydrogen);
            measure(water.atoms[1], water.atoms[2], water.hydrogenHydrogen);
        }
    });
    return worst;
}

/// Deals the atoms out to the groups in turn.
std::vector<std::uint8_t> dealAtoms(const System& system, int groups) {
    std::vector<std::uint8_t> groupOfAtom(system.atoms());
    for (int atom = 0; atom < system.atoms(); ++atom) {
        groupOfAtom[atom] = atom % groups;
    }
    return groupOfAtom;
}

std::string failureOf(const System& system, Side side) {
    try {
        run(system, side);
    } catch (const Error& error) {
        CHECK(error.code() == ExitCode::RunFailed);
        return error.what();
    }
    return "none";
}

TEST_ON_BOTH_SIDES("Energy is conserved to second order in the time step", "[dynamics][long]") {
    System argon = liquidArgon(500);
    argon.dynamics.timeStep =
        0.02;  // At its usual 5 fs, the force's jump at the cut-off is as large an error.
    const System polymer = loadFixture("polymer-triclinic");
    for (System system : {argon, polymer, tuned(polymer)}) {
        CAPTURE(system.atoms(), system.interactions.meshSize.x);
        system.dynamics.steps = 250;
        system.dynamics.intervals.energy = 5;
        system.list = {.driftTolerance = 1e-4};
        const double atFullStep = relativeSpread(run(system, side), "Total Energy");
        system.dynamics.timeStep /= 2;
        system.dynamics.steps *= 2;
        const double atHalfStep = relativeSpread(run(system, side), "Total Energy");
        // Leap-frog's own error falls fourfold. That of a wrong force would not fall.
        CHECK(atHalfStep < 0.4 * atFullStep);
        CHECK(atHalfStep < 0.015);
    }
}

TEST_ON_BOTH_SIDES("The conserved energy accounts for the thermostat", "[dynamics][long]") {
    System system = liquidArgon(500);
    system.dynamics.steps = 1000;
    system.dynamics.intervals.thermostat = system.dynamics.intervals.energy = 10;
    system.dynamics.couplingGroups.front().temperature = 150;
    CHECK(relativeSpread(run(system, side), "Conserved En.") < 0.03);
}

TEST_ON_BOTH_SIDES("Constraints hold from the first step on", "[dynamics]") {
    System system = buildSystem("polymer", 600, 1);
    REQUIRE(worstConstraintError(system) > 1e-3);  // It holds only the digits of a .gro file.
    system.dynamics.steps = 200;
    system.dynamics.intervals.positions = 10;
    for (const Snapshot& frame : run(system, side).frames) {
        CAPTURE(frame.step);
        CHECK(worstConstraintError(atFrame(system, frame)) < 1e-5);
    }
}

TEST_ON_BOTH_SIDES("V-rescale gives each group its own canonical temperature", "[dynamics][long]") {
    System system = liquidArgon(128);
    const double freedom = 3.0 * system.atoms() / 2;
    // The coupling is tight, so that the heat that flows between the groups hardly shows.
    system.dynamics.couplingGroups = {{freedom, 100, 0.002}, {freedom, 120, 0.002}};
    system.topology.couplingGroups = dealAtoms(system, 2);
    system.dynamics.steps = 20'000;
    system.dynamics.intervals.thermostat = 1;
    system.dynamics.intervals.velocities = 10;
    const History history = run(system, side);

    const double mass = Reference(system).atom(0).mass;
    for (int group = 0; group < 2; ++group) {
        std::vector<double> temperatures;
        for (const Snapshot& frame : history.frames) {
            double& temperature = temperatures.emplace_back();
            for (int atom = group; atom < system.atoms(); atom += 2) {
                temperature += mass * squaredLength(frame.velocities[atom]) / (freedom * kBoltzmann);
            }
        }
        // 2,000 samples leave standard errors of 0.2% in the mean and 3% in the variance.
        const double wanted = system.dynamics.couplingGroups[group].temperature;
        CAPTURE(wanted);
        CHECK(std::abs(mean(temperatures) / wanted - 1) < 0.01);
        CHECK(std::abs(variance(temperatures) / (2 * square(wanted) / freedom) - 1) < 0.13);
    }
}

TEST_ON_BOTH_SIDES("Centre-of-mass removal stops each group and spares the rest", "[dynamics]") {
    System system = liquidArgon(300);
    system.topology.momentumGroups = dealAtoms(system, 3);
    system.dynamics.momentumGroups = 2;
    system.dynamics.intervals.momentumRemoval = 10;
    system.dynamics.steps = 1;
    for (int atom = 0; atom < system.atoms(); ++atom) {
        system.velocities[atom] += Double3{0.5, -0.25, 1} * (1 + atom % 3);
    }
    const Snapshot last = run(system, side).frames.back();
    std::array<Double3, 3> drift{};
    for (int atom = 0; atom < system.atoms(); ++atom) {
        drift[atom % 3] += last.velocities[atom].as<double>() * (3.0 / system.atoms());
    }
    CHECK(length(drift[0]) < 1e-6);
    CHECK(length(drift[1]) < 1e-6);
    CHECK(length(drift[2]) > 3);
}

TEST_ON_BOTH_SIDES("An overlap ends the run with the atom and the step", "[dynamics]") {
    for (const double gap : {0.0, 0.01}) {
        System system = liquidArgon(300);
        system.dynamics.firstStep = 1234;
        system.positions[41] = system.positions[7] + Double3{gap, 0, 0};
        const std::string failure = failureOf(system, side);
        CAPTURE(gap, failure);
        CHECK(std::regex_search(failure, std::regex("^step 1234: .* atom (8|42) ")));
    }
}

TEST_ON_BOTH_SIDES("A fault long after the start is dated exactly", "[dynamics]") {
    // A field speeds up atoms that never meet, until a step takes them a quarter of the way across the box.
    System system = buildSystem("argon", 108, 1);
    Atom& atom = system.topology.moleculeTypes.front().atoms.front();
    atom.charge = 1;
    system.topology.lennardJonesTable = {LennardJones{}};
    system.interactions = {.cutoff = 0.2, .reactionField = 0};
    system.list = {.driftTolerance = -1, .radius = 0.2, .lifetime = 50};
    std::ranges::fill(system.velocities, Double3{});
    system.dynamics.timeStep = 0.1;
    system.dynamics.steps = 1000;
    system.dynamics.intervals = {};
    const double gainPerStep = system.box.vectors.xx / 4 / 777.5;
    system.interactions.electricField[0].amplitude =
        gainPerStep * atom.mass / square(system.dynamics.timeStep) / kEnergyPerElectronVolt;
    const std::string failure = failureOf(system, side);
    CAPTURE(failure);
    CHECK(failure.starts_with("step 777: atom"));
}

}  // namespace
}  // namespace lockstep::test
