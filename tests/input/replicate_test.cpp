#include "app/systems/replicate.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "app/systems/whole_molecules.hpp"

namespace lockstep {
namespace {

/// A chain of three atoms that crosses the boundary along x, then an ion.
System chainAndIon() {
    System system{.box = {{.xx = 3, .yx = 0.5, .yy = 3, .zx = -1, .zy = 0.5, .zz = 3}},
                  .positions = {{2.5, 1, 1}, {0.5, 1, 1}, {1.5, 1, 1}, {2, 1, 2.9}},
                  .velocities = std::vector<Double3>(4)};
    system.topology.moleculeTypes = {
        {.name = "chain", .atoms = std::vector<Atom>(3), .terms = {{.atoms = {0, 1}}, {.atoms = {1, 2}}}},
        {.atoms = std::vector<Atom>(1)}};
    system.topology.blocks = {{0, 1}, {1, 1}};
    return system;
}

Double3 nearestImage(Double3 separation, const Box& box) {
    return separation - box.vectors.rowTimes(boxesIn(separation, box).as<double>());
}

TEST_CASE("Every copy's bonds, terms between molecules and restraints span what the original's do") {
    System one = chainAndIon();
    one.topology.intermolecularTerms = {{.kind = TermKind::HarmonicPotential, .atoms = {2, 3}}};
    one.topology.positionRestraints = {
        {1, {.offset = {0.4, 1, 1}}, RestraintSpring{.fraction = {0.9, 0.3, 0.3}}}};
    const auto spans = [](const System& system, int copy) {
        const std::vector<Double3>& at = system.positions;
        const BondedTerm& term = system.topology.intermolecularTerms.at(copy);
        const PositionRestraint& restraint = system.topology.positionRestraints.at(copy);
        const auto stretchOf = [&](const RestraintSpring& spring) {
            return at[restraint.atom] - system.box.vectors.rowTimes(spring.fraction) - spring.offset;
        };
        return std::array{at[4 * copy] - at[4 * copy + 1], at[term.atoms[0]] - at[term.atoms[1]],
                          stretchOf(restraint.spring), stretchOf(*restraint.springB)};
    };

    const System many = replicate(one, {3, 2, 4});
    REQUIRE(many.atoms() == 96);
    for (int copy = 0; copy < 24; ++copy) {
        for (int span = 0; span < 4; ++span) {
            CHECK(length(nearestImage(spans(many, copy)[span], many.box) -
                         nearestImage(spans(one, 0)[span], one.box)) < 1e-12);
        }
    }
}

TEST_CASE("Copies repeat the groups, and lose their momentum's freedom only once") {
    System system = chainAndIon();
    system.topology.couplingGroups = system.topology.compressedGroups = {0, 0, 0, 1};
    system.dynamics.intervals.momentumRemoval = 100;
    system.dynamics.couplingGroups = {{.degreesOfFreedom = 6.75}, {.degreesOfFreedom = 2.25}};
    system = replicate(system, {1, 2, 1});
    CHECK(system.topology.compressedGroups == std::vector<std::uint8_t>{0, 0, 0, 1, 0, 0, 0, 1});
    CHECK(system.topology.couplingGroups == system.topology.compressedGroups);
    CHECK(std::abs(system.dynamics.degreesOfFreedom() - 21) < 1e-12);
}

TEST_CASE("A molecule that is bonded to its own image is tiled only along other vectors") {
    System system = chainAndIon();
    system.topology.moleculeTypes.front().terms.push_back({.atoms = {2, 0}});
    CHECK_THROWS_WITH(replicate(system, {2, 1, 1}), Catch::Matchers::ContainsSubstring("own periodic image"));
    CHECK(replicate(system, {1, 2, 2}).atoms() == 16);
}

}  // namespace
}  // namespace lockstep
