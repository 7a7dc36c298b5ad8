#include "app/io/tpr/tpr.hpp"

#include <catch2/catch_approx.hpp>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>

#include "app/io/tpr/decoder.hpp"
#include "app/systems/builtin.hpp"
#include "kernels/model/limits.hpp"
#include "tests/input/fixtures.hpp"

namespace lockstep {
namespace {

using Names = std::vector<std::string>;

Catch::Approx toSinglePrecision(double value) {
    return Catch::Approx(value).epsilon(1e-6);
}

void checkSameAtoms(const MoleculeType& read, const MoleculeType& built) {
    REQUIRE(read.size() == built.size());
    for (int atom = 0; atom < read.size(); ++atom) {
        CHECK(read.atoms[atom].name == built.atoms[atom].name);
        CHECK(read.atoms[atom].type == built.atoms[atom].type);
        CHECK(read.atoms[atom].mass == toSinglePrecision(built.atoms[atom].mass));
        CHECK(read.atoms[atom].charge == toSinglePrecision(built.atoms[atom].charge));
    }
    CHECK(read.exclusions == built.exclusions);
}

void checkSameTerms(const MoleculeType& read, const MoleculeType& built) {
    REQUIRE(read.terms.size() == built.terms.size());
    for (std::size_t term = 0; term < read.terms.size(); ++term) {
        CHECK(read.terms[term].kind == built.terms[term].kind);
        CHECK(read.terms[term].atoms == built.terms[term].atoms);
        for (int index = 0; index < 3; ++index) {
            CHECK(read.terms[term].parameters[index] ==
                  toSinglePrecision(built.terms[term].parameters[index]));
        }
    }
    CHECK(read.constraints.size() == built.constraints.size());
    CHECK(read.settles.size() == built.settles.size());
}

TEST_CASE("A built-in topology comes back unchanged through export, grompp and the reader") {
    const Topology read = readTpr(fixture(GENERATE("polymer", "polymer-double"))).system.topology;
    const Topology built = buildSystem("polymer", 1500, 1).topology;

    REQUIRE(read.moleculeCounts() == built.moleculeCounts());
    for (std::size_t type = 0; type < read.moleculeTypes.size(); ++type) {
        checkSameAtoms(read.moleculeTypes[type], built.moleculeTypes[type]);
        checkSameTerms(read.moleculeTypes[type], built.moleculeTypes[type]);
    }
    REQUIRE(read.atomTypes == built.atomTypes);
    for (std::size_t pair = 0; pair < read.lennardJonesTable.size(); ++pair) {
        CHECK(read.lennardJonesTable[pair].c6 == toSinglePrecision(built.lennardJonesTable[pair].c6));
        CHECK(read.lennardJonesTable[pair].c12 == toSinglePrecision(built.lennardJonesTable[pair].c12));
    }
    CHECK(read.chargeScale14 == toSinglePrecision(built.chargeScale14));
}

TEST_CASE("The run parameters are read") {
    const TprFile file = readTpr(fixture(GENERATE("polymer", "polymer-double", "polymer-triclinic")));
    CHECK(file.unsupported.empty());
    CHECK(featuresBeyondKernels(file.system).empty());

    const Interactions& interactions = file.system.interactions;
    CHECK(interactions.usesMesh);
    CHECK(interactions.shiftLennardJones);
    CHECK(interactions.cutoff == toSinglePrecision(0.9));
    CHECK(interactions.splineOrder == 4);
    CHECK(interactions.dispersionCorrection == DispersionCorrection::EnergyAndPressure);

    const Dynamics& dynamics = file.system.dynamics;
    CHECK(dynamics.steps == 100);
    CHECK(dynamics.timeStep == 0.002);
    CHECK(dynamics.continuation);
    CHECK(dynamics.intervals.log == 1000);
    CHECK(dynamics.intervals.thermostat == 0);
    CHECK(dynamics.intervals.momentumRemoval == 0);
    CHECK(file.system.expectedTemperature() == Catch::Approx(300).margin(30));
}

TEST_CASE("Both precisions hold the same state") {
    const TprFile single = readTpr(fixture("polymer"));
    const TprFile twice = readTpr(fixture("polymer-double"));
    CHECK(single.bytesPerReal == 4);
    CHECK(twice.bytesPerReal == 8);
    CHECK(single.hash != twice.hash);
    CHECK(single.system.positions == twice.system.positions);
    CHECK(single.system.velocities == twice.system.velocities);
    CHECK(single.interactionCounts == twice.interactionCounts);
    CHECK(single.settings == twice.settings);
}

TEST_CASE("A triclinic box is read row by row") {
    const Triangle<double> box = readTpr(fixture("polymer-triclinic")).system.box.vectors;
    CHECK(box.yx == Catch::Approx(0.3 * box.xx).margin(1e-4));
    CHECK(box.zx == Catch::Approx(-0.2 * box.xx).margin(1e-4));
    CHECK(box.zy == Catch::Approx(0.25 * box.yy).margin(1e-4));
}

TEST_CASE("Every unsupported feature is named") {
    const TprFile file = readTpr(fixture("unsupported"));
    CHECK(file.unsupported ==
          Names{"cosine acceleration (cos-acceleration)", "simulated annealing (annealing)"});
    CHECK(file.interactionCounts.at("RBDIHS") == 1);
    CHECK(file.system.topology.hasTerm(TermKind::RyckaertBellemans));
    CHECK(file.system.interactions.lennardJonesSwitch == Switch::Force);
    CHECK(file.system.interactions.electricField[2].amplitude != 0);
    CHECK(file.intermolecularCounts.at("HARMONIC") == 1);
    CHECK(file.system.topology.intermolecularTerms.size() == 1);
    CHECK(file.system.topology.positionRestraints.front().spring.stiffness == Double3{100, 100, 100});
    CHECK(file.system.dynamics.thermostat == ThermostatKind::NoseHoover);
    CHECK(file.system.dynamics.barostat.kind == BarostatKind::ParrinelloRahman);
    CHECK(file.system.dynamics.intervals.compressedPositions == 500);
}

TEST_CASE("The reader finds its way past the settings of every bias") {
    const TprFile file = readTpr(fixture(GENERATE("unsupported-biases", "unsupported-biases-double")));
    CHECK(file.unsupported == Names{"centre-of-mass removal other than linear (comm-mode = Angular)",
                                    "pull coordinate 1 (pull-coord1-type = external-potential)",
                                    "pull coordinate 3 (pull-coord3-geometry = transformation)",
                                    "AWH biasing (awh = yes)", "enforced rotation (rotation = yes)",
                                    "ion swapping (swapcoords)"});
    CHECK(file.omissible == file.unsupported);
    REQUIRE(file.system.pull.coordinates.size() == 1);
    CHECK(file.system.pull.coordinates.front().initialValue == 0.5);
    CHECK(file.system.interactions.electricField[2].amplitude == Catch::Approx(0.1));
}

TEST_CASE("The reader finds its way past the settings of the extended ensembles") {
    const TprFile file = readTpr(fixture(GENERATE("unsupported-ensembles", "unsupported-ensembles-double")));
    CHECK(file.unsupported == Names{"md-vv integrator (integrator = md-vv)",
                                    "simulated tempering (simulated-tempering = yes)",
                                    "expanded ensemble (free-energy = expanded)"});
    CHECK(file.system.interactions.electricField[2].amplitude == Catch::Approx(0.1));
}

TEST_CASE("A fixed init-lambda is every lambda, whatever the lists say") {
    const System system = readTpr(fixture("lambda-lists")).system;
    for (const float lambda : system.lambdasAt(7).values) {
        CHECK(lambda == 0.5F);
    }
}

TEST_CASE("A built-in system has the state and groups that grompp finds in its export") {
    const System read = readTpr(fixture("unsupported")).system;
    const System built = buildSystem("polymer", 400, 1);
    REQUIRE(read.atoms() == built.atoms());
    for (int atom = 0; atom < read.atoms(); ++atom) {
        CHECK(read.positions[atom].as<float>() == built.positions[atom].as<float>());
        CHECK(read.velocities[atom].as<float>() == built.velocities[atom].as<float>());
    }
    CHECK(read.interactions.meshSize == built.interactions.meshSize);
    CHECK(read.topology.couplingGroups == built.topology.couplingGroups);
    for (const int group : {0, 1}) {
        CHECK(read.dynamics.couplingGroups.at(group).degreesOfFreedom ==
              toSinglePrecision(built.dynamics.couplingGroups.at(group).degreesOfFreedom));
    }
}

TEST_CASE("The encoding before GROMACS 2020 widens small values and pads strings") {
    constexpr auto kBytes = std::to_array<std::uint8_t>(
        {0, 0, 0, 128, 0, 0, 1, 2, 0, 0, 0, 3, 0, 0, 0, 2, 'O', 'W', 0, 0, 0xbf, 0xc0, 0, 0});
    tpr::Decoder in(std::as_bytes(std::span(kBytes)), std::ssize(kBytes));
    CHECK(in.flag());
    CHECK(in.uint16() == 258);
    CHECK(in.string() == "OW");
    CHECK(in.real("a number") == -1.5);
    CHECK(in.bytesLeft() == 0);
}

}  // namespace
}  // namespace lockstep
