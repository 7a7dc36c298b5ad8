// The rarer ways to move atoms: Langevin dynamics, a changing lambda, pulling, LJ-PME, the slab correction,
// frozen and accelerated groups, and a box that shears.
#include <catch2/generators/catch_generators.hpp>
#include <catch2/generators/catch_generators_range.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <nlohmann/json.hpp>

#include "app/systems/builtin.hpp"
#include "kernels/core/units.hpp"
#include "tests/input/fixtures.hpp"
#include "tests/physics/invariants.hpp"
#include "tests/physics/samples.hpp"
#include "tests/physics/series.hpp"

namespace lockstep::test {
namespace {

constexpr std::array kFeatureFixtures{"feature-frozen",   "feature-shear",  "feature-pull",
                                      "feature-langevin", "feature-lj-pme", "feature-slab"};

Double3 vectorFrom(const nlohmann::json& parts) {
    return {parts[0], parts[1], parts[2]};
}

double distanceBetween(const Box& box, Position position, Double3 point) {
    return length(Metric(box).between(position, box.toPosition(point, 0)));
}

TEST_ON_BOTH_SIDES("The rarer features follow GROMACS for 20 steps", "[features]") {
    const std::string name = GENERATE(from_range(kFeatureFixtures));
    CAPTURE(name);
    const auto stored = nlohmann::json::parse(std::ifstream(fixture(name).replace_extension(".json")));
    const History history = run(loadFixture(name), side, 1);
    for (const auto& [term, values] : stored["energies"].items()) {
        for (const auto& [energies, wanted] :
             {std::pair{&history.energies.front(), values[0].get<double>()},
              std::pair{&history.energies.back(), values[1].get<double>()}}) {
            CAPTURE(term, energies->step, wanted);
            CHECK(std::abs((*energies)[term] - wanted) <
                  (term == "Pressure (bar)" ? 5 : 1e-4 * std::abs(wanted) + 0.1));
        }
    }
    const Snapshot& last = history.frames.back();
    for (int row = 0; row < 3; ++row) {
        CHECK(length(last.box.rows()[row] - vectorFrom(stored["box"][row])) < 5e-6);
    }
    double worst = 0;
    for (std::size_t atom = 0; atom < last.positions.size(); ++atom) {
        worst = std::max(
            worst, distanceBetween(last.box, last.positions[atom], vectorFrom(stored["positions"][atom])));
    }
    CHECK(worst < 3e-5);
}

TEST_ON_BOTH_SIDES("The rarer features keep their bits when divided", "[features]") {
    const std::string name = GENERATE(from_range(kFeatureFixtures));
    CAPTURE(name);
    System system = loadFixture(name);
    for (CouplingGroup& group : system.dynamics.couplingGroups) {
        group.temperature = 300;  // This turns the noise on.
    }
    if (system.dynamics.intervals.barostat == 0) {
        checkSameBitsWhenDivided(system, side);
        return;
    }
    // The drift that it adds would read as a huge pressure, and tear frozen atoms off their neighbours.
    CHECK(runDivided(system, side, 5, {{2, 1, 2}, 1}, TransportKind::Peer).frames.back().hash() ==
          run(system, side, 5).frames.back().hash());
}

// GROMACS's forces are wrong in this case, so they cannot be the reference.
TEST_ON_BOTH_SIDES("The slab correction of a changing net charge has the right force and dV/dlambda",
                   "[features]") {
    const auto correctionOf = [&](System system) {
        const Evaluation without = evaluate(system, side);
        system.interactions.correctsSlab = true;
        const Evaluation with = evaluate(system, side);
        return Double3{with.energies["Coul. recip."] - without.energies["Coul. recip."],
                       with.energies["dVcoul/dl"] - without.energies["dVcoul/dl"],
                       with.forces[0].z - without.forces[0].z};
    };
    const System system = loadFixture("perturbed-beutler");
    const auto [energy, dhdl, force] = correctionOf(system);
    System higher = system;
    higher.positions[0].z += 0.02;
    const Double3 raised = correctionOf(higher);
    CHECK(std::abs((energy - raised.x) / 0.02 / ((force + raised.z) / 2) - 1) < 1e-3);
    System further = system;
    further.perturbation->lambdas[static_cast<int>(Lambda::Coulomb)] += 0.5;
    CHECK(std::abs((correctionOf(further).x - energy) / 0.5 / dhdl - 1) < 1e-3);
}

TEST_ON_BOTH_SIDES("Ranks that share LJ-PME's four grids agree with one rank", "[features]") {
    const System system = loadFixture("feature-lj-pme");
    const Energies whole = run(system, side, 5).energies.back();
    const Energies shared = runDivided(system, side, 5, {{2, 1, 1}, 2}, TransportKind::Peer).energies.back();
    for (const char* term : {"LJ recip.", "Coul. recip.", "dVvdw/dl", "dVcoul/dl"}) {
        CAPTURE(term);
        CHECK(std::abs(shared[term] - whole[term]) < 0.02);
    }
}

TEST_ON_BOTH_SIDES("Pull forces are the gradient of the pull energy", "[features]") {
    System system = loadFixture("feature-pull");
    System free = system;
    free.pull = {};
    std::vector<Double3> forces = evaluate(system, side).forces;
    const std::vector<Double3> others = evaluate(free, side).forces;
    std::vector<int> pulled;
    for (int atom = 0; atom < system.atoms(); ++atom) {
        forces[atom] -= others[atom];
        if (length(forces[atom]) > 0.05) {
            pulled.push_back(atom);
        }
    }
    REQUIRE(pulled.size() > 100);  // Most are the cylinder's.
    checkGradient(system, side, pulled, forces, {"COM Pull En."});
}

/// The kinetic energy forgets itself in a few steps, so 6,000 leave standard errors of about 0.15% and 4%.
TEST_ON_BOTH_SIDES("Langevin dynamics gives the kinetic energy its canonical mean and variance",
                   "[features][long]") {
    constexpr double kTemperature = 250;
    constexpr std::ptrdiff_t kSettlingSteps = 100;
    // Free atoms, rigid waters, and chains with constraints around one atom or with coupled ones.
    const std::string name = GENERATE("argon", "water", "polymer", "sites-all-bonds");
    CAPTURE(name);
    System system = name == "sites-all-bonds" ? loadFixture(name) : buildSystem(name, 400, 1);
    system.topology.lennardJonesTable.assign(system.topology.lennardJonesTable.size(), {});
    system.interactions = {.cutoff = 0.1};
    system.list = {.driftTolerance = -1, .radius = 0.1, .lifetime = 20};
    double degrees = 0;
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int /*firstAtom*/) {
        degrees += 3.0 * static_cast<double>(molecule.atoms.size() - molecule.sites.size() -
                                             molecule.settles.size()) -
                   static_cast<double>(molecule.constraints.size());
    });
    for (MoleculeType& molecule : system.topology.moleculeTypes) {
        molecule.terms.clear();
    }
    Dynamics& dynamics = system.dynamics;
    dynamics.integrator = IntegratorKind::Langevin;
    dynamics.steps = 6000;
    dynamics.timeStep = 0.0005;
    dynamics.intervals = {.energy = 1};
    for (CouplingGroup& group : dynamics.couplingGroups) {
        group.temperature = kTemperature;
        group.time = 8 * dynamics.timeStep;
    }
    std::vector<double> energies = seriesOf(run(system, side), "Kinetic En.");
    energies.erase(energies.begin(), energies.begin() + kSettlingSteps);
    const double perDegree = kBoltzmann * kTemperature / 2;
    CHECK(std::abs(mean(energies) / (degrees * perDegree) - 1) < 0.008);
    // Each value is the mean of two half steps, which are correlated by exp(-2 dt / tau).
    const double smoothing = (1 + std::exp(-2.0 / 8)) / 2;
    CHECK(std::abs(variance(energies) / (2 * degrees * square(perDegree) * smoothing) - 1) < 0.15);
}

TEST_ON_BOTH_SIDES("Constraints between frozen atoms move nothing and add no pressure", "[features]") {
    System system = loadFixture(GENERATE("polymer", "sites-all-bonds"));
    system.dynamics.steps = 10;
    system.topology.frozenAxes.assign(system.atoms(), kFullyFrozen);
    for (int atom = 0; atom < system.atoms(); ++atom) {
        system.velocities[atom] = {};
        system.positions[atom].x += atom % 2 * 1e-3;  // No constraint holds now.
    }
    System loose = system;
    for (MoleculeType& molecule : loose.topology.moleculeTypes) {
        molecule.constraints.clear();
    }
    system.dynamics.intervals.positions = 10;
    const History history = run(system, side);
    CHECK(history.frames.back().hash() == history.frames.front().hash());
    CHECK(std::abs(history.energies.back()["Pressure (bar)"] -
                   evaluate(loose, side).energies["Pressure (bar)"]) < 0.1);
}

TEST_ON_BOTH_SIDES("An empty pull cylinder ends the run with its cause", "[features]") {
    System system = loadFixture("feature-pull");
    system.pull.cylinderRadius = 1e-4;
    CHECK_THROWS_WITH(run(system, side),
                      Catch::Matchers::ContainsSubstring("cylinder of a pull coordinate holds no atom"));
}

}  // namespace
}  // namespace lockstep::test
