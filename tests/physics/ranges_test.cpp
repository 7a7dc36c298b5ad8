// Large forces and energies: each is either right, or ends the run with its reason.
#include <catch2/matchers/catch_matchers_string.hpp>

#include "app/systems/builtin.hpp"
#include "kernels/model/force_scale.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

System argonWithoutPairs() {
    System system = buildSystem("argon", 500, 1);
    system.topology.lennardJonesTable = {LennardJones{}};
    return system;
}

void checkForcesAndSurvival(System system, Side side) {
    const std::vector<Double3> exact = Reference(system).allPairs().forces;
    CHECK(rmsDifference(evaluate(system, side).forces, exact) < 1e-4 * rms(exact));
    system.dynamics.steps = 100;
    CHECK(run(system, side).frames.back().step == 100);
}

TEST_ON_BOTH_SIDES("A close contact widens the range of the forces", "[forces]") {
    System system = buildSystem("argon", 500, 1);
    const float usual = planFor(system, {}).forceScale;
    // Two neighbours close up to 0.2 nm, across a corner of the box.
    const Reference lattice(system);
    int nearest = 1;
    for (int atom = 2; atom < system.atoms(); ++atom) {
        nearest =
            length(lattice.separation(atom, 0)) < length(lattice.separation(nearest, 0)) ? atom : nearest;
    }
    const Double3 direction = normalized(lattice.separation(nearest, 0));
    const Double3 middle = system.positions[0] + lattice.separation(nearest, 0) * 0.5;
    for (Double3& position : system.positions) {
        position -= middle;
    }
    system.positions[0] = direction * -0.1;
    system.positions[nearest] = direction * 0.1;
    system.dynamics.timeStep = 0.001;
    CHECK(planFor(system, {}).forceScale < usual);
    CHECK(planFor(system, {}).notes.size() == 1);
    checkForcesAndSurvival(system, side);
}

TEST_ON_BOTH_SIDES("The range of the forces covers atoms that repel only other types", "[forces]") {
    System system = buildSystem("argon", 500, 1);
    Topology& topology = system.topology;
    const LennardJones argon = topology.lennardJones(0, 0);
    topology.atomTypes = 2;
    topology.lennardJonesTable = {{}, argon, argon, {}};
    topology.moleculeTypes.push_back(topology.moleculeTypes.front());
    topology.moleculeTypes.back().atoms.front().type = 1;
    topology.blocks = {{0, 250}, {1, 250}};
    CHECK(planFor(system, {}).forceScale == planFor(buildSystem("argon", 500, 1), {}).forceScale);
    checkForcesAndSurvival(system, side);
}

TEST_ON_BOTH_SIDES("The range of the forces covers springs that start far from rest", "[forces]") {
    constexpr double kStiffness = 1e5;
    System network = argonWithoutPairs();
    network.positions[1] = network.positions[0] + Double3{1.2, 0, 0};
    network.topology.intermolecularTerms = {{TermKind::HarmonicPotential, {0, 1}, {0.2, kStiffness}}};
    System restrained = argonWithoutPairs();
    restrained.topology.positionRestraints = {
        {0, {.stiffness = {kStiffness, 0, 0}, .offset = restrained.positions[0] + Double3{1, 0, 0}}}};
    for (const System& system : {network, restrained}) {
        CHECK(std::abs(evaluate(system, side).forces[0].x / kStiffness - 1) < 1e-5);
    }
}

TEST_ON_BOTH_SIDES("A force that grows during the run widens the range, alike in every layout", "[forces]") {
    // A spring between two frozen molecules gets longer and longer at rest.
    constexpr double kStiffness = 1e5;
    constexpr double kGrowth = 100;
    const System water = buildSystem("water", 1500, 1);
    System system = water;
    system.topology.frozenAxes.resize(system.atoms());
    std::fill_n(system.topology.frozenAxes.begin(), 6, kFullyFrozen);
    const double rest = length(Reference(system).separation(0, 3));
    system.topology.intermolecularTerms = {{TermKind::HarmonicPotential,
                                            {0, 3},
                                            {rest, kStiffness},
                                            TermParameters{rest + kGrowth, kStiffness}}};
    system.dynamics.steps = 40;
    system.perturbation.emplace().path.perStep = 1.0 / 40;
    REQUIRE(kStiffness * kGrowth * planFor(system, {}).forceScale > kForceLimit);

    const Snapshot last = run(system, side, 2).frames.back();
    CHECK(std::abs(length(last.forces[0]) / (kStiffness * kGrowth) - 1) < 1e-3);
    const std::vector<Double3> unaffected = evaluate(atFrame(water, last), side).forces;
    std::vector<Double3> coarse = unaffected;
    std::transform(last.forces.begin() + 6, last.forces.end(), coarse.begin() + 6,
                   [](Float3 force) { return force.as<double>(); });
    CHECK(rmsDifference(coarse, unaffected) < 1e-3 * rms(unaffected));

    const RankLayout ranks{.grid = {2, 1, 1}, .pmeRanks = 1};
    CHECK(runDivided(system, side, 2, ranks, TransportKind::Peer).frames.back().hash() == last.hash());
    CHECK(runResumed(system, side, 2, 20).frames.back().hash() == last.hash());
}

TEST_CASE("Only the state at the input's lambda widens the range of the forces", "[forces][cpu]") {
    const auto isWidened = [](double lambda) {
        System system = buildSystem("argon", 500, 1);
        system.perturbation.emplace().lambdas.fill(lambda);
        const double rest = length(Reference(system).separation(0, 1));
        system.topology.intermolecularTerms = {
            {TermKind::HarmonicPotential, {0, 1}, {rest, 1e5}, TermParameters{rest + 1, 1e5}}};
        const ForceScale scale = chooseForceScale(system);
        return scale.chosen < scale.usual;
    };
    CHECK_FALSE(isWidened(0));
    CHECK(isWidened(1));
}

TEST_CASE("dH/dlambda is exact far beyond the range of an energy", "[forces][cpu]") {
    EnergySums sums;
    for (const float term : {-0x1p45F, 0.25F, 0x1p20F + 0.5F}) {
        sums.addDhdl(Lambda::Coulomb, term);
    }
    CHECK(sums.dhdl(Lambda::Coulomb) == -0x1p45 + 0x1p20 + 0.75);
    sums.addDhdl(Lambda::Coulomb, 1e19F);
    CHECK(std::isnan(sums.dhdl(Lambda::Coulomb)));
    CHECK(sums.energiesAreInRange());
}

TEST_CASE("An energy that leaves its range is noticed, in one term or over many", "[forces][cpu]") {
    const auto staysInRange = [](float term, int count) {
        EnergySums total;
        for (int index = 0; index < count; ++index) {
            EnergySums own;
            own.addEnergy(EnergyTerm::Coulomb, term);
            own.addTo(total);
        }
        return total.energiesAreInRange();
    };
    CHECK(staysInRange(-1e8F, 1000));
    CHECK_FALSE(staysInRange(-1e8F, 6000));
    CHECK_FALSE(staysInRange(6e11F, 1));
    CHECK_FALSE(staysInRange(NAN, 1));
}

TEST_ON_BOTH_SIDES("A run whose energy leaves its range ends with that reason", "[forces]") {
    // A dihedral of multiplicity 0 has an energy and no force.
    System system = argonWithoutPairs();
    system.positions[2] += Double3{0.01, 0.02, 0.03};
    system.topology.intermolecularTerms = {{TermKind::ProperDihedral, {0, 1, 2, 3}, {0, 1e12, 0}}};
    CHECK_THROWS_WITH(evaluate(system, side),
                      Catch::Matchers::ContainsSubstring("step 0: an energy or the virial is beyond"));
}

}  // namespace
}  // namespace lockstep::test
