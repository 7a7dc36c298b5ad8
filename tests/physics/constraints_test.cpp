#include <catch2/matchers/catch_matchers_string.hpp>

#include "app/systems/builtin.hpp"
#include "kernels/atoms/atom_data.hpp"
#include "kernels/core/random.hpp"
#include "kernels/core/units.hpp"
#include "kernels/update/leapfrog.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/rigid_checks.hpp"
#include "tests/physics/samples.hpp"
#include "tests/physics/stored_results.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr double kMass = 12;

/// A zigzag that feels no force and closes on itself through the box, with every `strutSpacing`th angle fixed
/// by a triangle. Its velocities do not obey the constraints.
System zigzag(int atoms, int strutSpacing) {
    constexpr double kRise = 0.125;
    System system = buildSystem("argon", 500, 1);
    Topology& topology = system.topology;
    topology.lennardJonesTable.assign(topology.lennardJonesTable.size(), {});
    topology.blocks = {{0, 1}};
    topology.couplingGroups = topology.momentumGroups = {};
    MoleculeType& chain = topology.moleculeTypes.front();
    chain.atoms.front().mass = kMass;
    chain.atoms.resize(atoms, chain.atoms.front());
    chain.exclusions.resize(atoms);
    system.box = Box::rectangular({atoms * kRise, 3, 3});
    system.positions = system.velocities = {};
    Random random(1, 0, 0);
    for (int atom = 0; atom < atoms; ++atom) {
        system.positions.push_back({atom * kRise, atom % 2 * 0.09, 1});
        system.velocities.push_back(Double3{random.normal(), random.normal(), random.normal()} * 0.4);
        chain.constraints.push_back({{atom, (atom + 1) % atoms}, std::hypot(kRise, 0.09)});
        if (strutSpacing > 0 && atom % strutSpacing == 0) {
            chain.constraints.push_back({{atom, (atom + 2) % atoms}, 2 * kRise});
        }
    }
    system.dynamics.timeStep = 0.002;
    system.dynamics.steps = 20;
    system.dynamics.continuation = false;
    system.dynamics.intervals.thermostat = system.dynamics.intervals.momentumRemoval = 0;
    system.list = {.driftTolerance = -1, .radius = system.interactions.cutoff, .lifetime = 10};
    return system;
}

double worstLengthError(const System& system) {
    const Reference reference(system);
    double worst = 0;
    for (const Constraint& constraint : system.topology.moleculeTypes.front().constraints) {
        const double distance = length(reference.separation(constraint.atoms[0], constraint.atoms[1]));
        worst = std::max(worst, std::abs(distance / constraint.length - 1));
    }
    return worst;
}

TEST_ON_BOTH_SIDES("All bonds constrained give GROMACS's pressure", "[constraints]") {
    checkAgainstGromacs("sites-all-bonds", side);
}

TEST_ON_BOTH_SIDES("Coupled constraints conserve energy", "[constraints]") {
    checkEnergyConservation(loadFixture("sites-all-bonds"), side);
}

TEST_ON_BOTH_SIDES("A molecule of many patches keeps its lengths and momentum", "[constraints]") {
    for (const int strutSpacing : {0, 8}) {
        CAPTURE(strutSpacing);
        const System system = zigzag(1200, strutSpacing);
        const Snapshot last = run(system, side).frames.back();
        CHECK(worstLengthError(atFrame(system, last)) < 1e-5);
        Double3 change;
        for (int atom = 0; atom < system.atoms(); ++atom) {
            change += last.velocities[atom].as<double>() - system.velocities[atom];
        }
        CHECK(length(change) / system.atoms() < 1e-7);
    }
}

TEST_ON_BOTH_SIDES("The reported error of the constraints is that of the next positions", "[constraints]") {
    System system = zigzag(200, 0);
    system.dynamics.continuation = true;
    system.dynamics.lincs = {.order = 1, .corrections = 0};
    system.dynamics.steps = 1;
    const History history = run(system, side);
    const System next = atFrame(system, history.frames.back());
    const Reference reference(next);
    const std::vector<Constraint>& constraints = system.topology.moleculeTypes.front().constraints;
    double squares = 0;
    for (const auto& [atoms, wanted, unused] : constraints) {
        squares += square(length(reference.separation(atoms[0], atoms[1])) / wanted - 1);
    }
    const double reported = history.energies.front().constraintError.value_or(0);
    CHECK(std::abs(reported / std::sqrt(squares / static_cast<double>(constraints.size())) - 1) < 1e-3);
}

TEST_ON_BOTH_SIDES("A methyl group with constrained angles stays rigid", "[constraints]") {
    System system = zigzag(4, 0);
    system.box = Box::rectangular({3, 3, 3});
    system.positions = {{0, 0, 0}, {0.063, 0.063, 0.063}, {0.063, -0.063, -0.063}, {-0.063, 0.063, -0.063}};
    MoleculeType& methyl = system.topology.moleculeTypes.front();
    methyl.constraints.clear();
    for (int atom = 1; atom < methyl.size(); ++atom) {
        methyl.atoms[atom].mass = 1;
        for (int other = 0; other < atom; ++other) {
            methyl.constraints.push_back(
                {{other, atom}, length(system.positions[atom] - system.positions[other])});
        }
    }
    CHECK(worstLengthError(atFrame(system, run(system, side).frames.back())) < 1e-5);
}

TEST_ON_BOTH_SIDES("Coupled constraints do not depend on the order of storage", "[constraints]") {
    const System system = zigzag(1200, 8);
    CHECK(run(system, side, 1).frames.back().hash() == run(system, side, 10).frames.back().hash());
}

TEST_ON_BOTH_SIDES("Coupled constraints give one rank's bits across domains", "[constraints]") {
    // A ring of many patches, with and without triangles, that slides through the domains.
    for (const int strutSpacing : {0, 8}) {
        CAPTURE(strutSpacing);
        System system = zigzag(1200, strutSpacing);
        for (Double3& velocity : system.velocities) {
            velocity += Double3{20, 0, 30};
        }
        const History whole = run(system, side, 2);
        for (const auto& [grid, transport] : {std::pair{Int3{7, 1, 1}, TransportKind::Peer},
                                              std::pair{Int3{2, 1, 3}, TransportKind::Staged}}) {
            const History divided = runDivided(system, side, 2, {grid, 0}, transport);
            CHECK(divided.frames.back().hash() == whole.frames.back().hash());
            CHECK(divided.energies.back().virial == whole.energies.back().virial);
        }
    }
}

TEST_ON_BOTH_SIDES("A sheet of constraints costs little more than its bonds, in any layout",
                   "[constraints]") {
    constexpr int kEdge = 100;
    constexpr double kBond = 0.142;
    System system = zigzag(kEdge * kEdge, 0);
    system.box = Box::rectangular({15, 24, 3});
    std::vector<Constraint>& constraints = system.topology.moleculeTypes.front().constraints;
    constraints.clear();
    // A honeycomb: zigzag rows, joined at every other atom.
    for (int atom = 0; atom < system.atoms(); ++atom) {
        const int row = atom / kEdge;
        const int column = atom % kEdge;
        const int isUpper = (row + column) % 2;
        system.positions[atom] = Double3{column * std::sqrt(0.75), 1.5 * row + 0.5 * isUpper, 10} * kBond;
        if (column + 1 < kEdge) {
            constraints.push_back({{atom, atom + 1}, kBond});
        }
        if (isUpper == 1 && row + 1 < kEdge) {
            constraints.push_back({{atom, atom + kEdge}, kBond});
        }
    }
    system.interactions.cutoff = system.list.radius = 0.3;
    system.dynamics.steps = 6;
    const Patches patches = cutIntoFragments(system.topology, groupAtoms(system.topology));
    CHECK(patches.patches.size() > 1);
    CHECK(patches.bonds.size() < 2 * constraints.size());
    const Snapshot last = run(system, side, 2).frames.back();
    CHECK(worstLengthError(atFrame(system, last)) < 1e-3);
    CHECK(runDivided(system, side, 2, {{2, 2, 1}, 0}, TransportKind::Peer).frames.back().hash() ==
          last.hash());
}

TEST_ON_BOTH_SIDES("A coupled bond that turns too far ends the run", "[constraints]") {
    System system = zigzag(100, 0);
    system.dynamics.continuation = true;
    system.velocities[50].z = 100;
    CHECK_THROWS_WITH(run(system, side), ContainsSubstring("step 0: the constraints on atom"));
    CHECK_THROWS_WITH(runDivided(system, side, 10, {{4, 1, 1}, 0}, TransportKind::Staged),
                      ContainsSubstring("step 0: the constraints on atom"));
}

TEST_ON_BOTH_SIDES("Longer constraints lower the free energy of a tumbling molecule", "[constraints]") {
    // The virial theorem: if all lengths grow in proportion, dH/dlambda is minus twice the kinetic energy.
    for (const int atoms : {2, 4}) {
        CAPTURE(atoms);
        constexpr double kSpin = 5;  // rad/ps
        System system = zigzag(atoms, 0);
        system.box = Box::rectangular({3, 3, 3});
        std::vector<Constraint>& constraints = system.topology.moleculeTypes.front().constraints;
        const double edge = 0.15;
        const double radius = edge / (2 * std::sin(kPi / atoms));
        constraints.resize(atoms == 2 ? 1 : atoms);
        for (Constraint& constraint : constraints) {
            constraint.length = constraint.lengthPerLambda = edge;
        }
        for (int atom = 0; atom < atoms; ++atom) {
            const double angle = 2 * kPi * atom / atoms;
            const double halfStepAgo = angle - kSpin * system.dynamics.timeStep / 2;
            system.positions[atom] = Double3{std::cos(angle), std::sin(angle), 0} * radius;
            system.velocities[atom] =
                Double3{-std::sin(halfStepAgo), std::cos(halfStepAgo), 0} * (kSpin * radius);
        }
        const RunPlan plan = planFor(system, {}, side == Side::Device);
        AtomData data(system, plan.grouping, plan.forceScale, plan.placement, Domain{}, true);
        Leapfrog leapfrog(data.stream(side, Region::Interior), data.view(side), system, plan.grouping);
        leapfrog.findWork();
        const StepContext context = data.context(side, 0, true);
        leapfrog.startPass(context, leapfrog.passesOfStep(context, {}).front());
        leapfrog.finishPass();
        const double twiceKinetic = atoms * kMass * square(kSpin * radius);
        CHECK(std::abs(data.takeSums().sums.dhdl(Lambda::Bonded) / -twiceKinetic - 1) < 0.01);
    }
}

}  // namespace
}  // namespace lockstep::test
