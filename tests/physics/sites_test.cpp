#include "kernels/model/site_formulas.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/rigid_checks.hpp"
#include "tests/physics/samples.hpp"
#include "tests/physics/stored_results.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

/// Rings with every kind of site on two or three atoms, and one TIP5P molecule, in TIP4P.
System mixture() {
    return loadFixture("sites");
}

TEST_CASE("A site's force does the same work on its parents", "[sites][cpu]") {
    using enum SiteKind;
    constexpr float kStep = 1e-3F;
    const Float3 ij{0.11F, 0.03F, -0.06F};
    const Float3 ik{0.02F, 0.17F, 0.08F};
    const Float3 il{-0.09F, 0.04F, 0.13F};
    const Float3 force{3, -5, 7};
    for (const SiteKind kind : {OnLine, OnLineAtDistance, InPlane, InPlaneAtDistance, InPlaneAtAngle,
                                OutOfPlane, InSpaceAtDistance, OnNormal}) {
        CAPTURE(kind);
        const SiteRule rule{kind, 0.3F, -0.12F, kind == OutOfPlane ? 4 : 0.1F};
        const std::array<Float3, 4> shares = rule.spread(ij, ik, il, force);
        for (const Float3 axis : {Float3{1, 0, 0}, Float3{0, 1, 0}, Float3{0, 0, 1}}) {
            const Float3 move = axis * kStep;
            const std::array<Float3, 4> siteMoves{
                move * 2 + rule.offset(ij - move, ik - move, il - move) -
                    rule.offset(ij + move, ik + move, il + move),
                rule.offset(ij + move, ik, il) - rule.offset(ij - move, ik, il),
                rule.offset(ij, ik + move, il) - rule.offset(ij, ik - move, il),
                rule.offset(ij, ik, il + move) - rule.offset(ij, ik, il - move)};
            for (int parent = 0; parent < 4; ++parent) {
                CHECK(std::abs(dot(force, siteMoves[parent]) / (2 * kStep) - dot(shares[parent], axis)) <
                      1e-3);
            }
        }
    }
}

TEST_CASE("Four-site water is the solvent unless it is perturbed", "[sites][cpu]") {
    Topology topology = mixture().topology;
    const Grouping grouping = groupAtoms(topology);
    CHECK(grouping.groupSize == 4);
    CHECK(grouping.solventGroups == topology.blocks.back().count);
    CHECK(grouping.undividable.empty());
    topology.moleculeTypes.back().atoms.back().stateB = NonbondedState{};
    CHECK(groupAtoms(topology).solventGroups == 0);
}

TEST_ON_BOTH_SIDES("Sites on two or three atoms give GROMACS's forces and pressure", "[sites]") {
    checkAgainstGromacs("sites", side);
}

TEST_ON_BOTH_SIDES("Four-site water feels the same forces as solvent and as solute", "[sites]") {
    for (const double cutoff : {0.8, 0.5}) {  // With the shorter, images are found once a group.
        System system = mixture();
        system.interactions.cutoff = cutoff;
        const Evaluation fast = evaluate(system, side);
        system.topology.moleculeTypes.back().terms.push_back({TermKind::Bond, {0, 1}, {0.1, 0}});
        REQUIRE(groupAtoms(system.topology).groupSize < 4);
        const Evaluation general = evaluate(system, side);
        CHECK(rmsDifference(fast.forces, general.forces) / rms(general.forces) < 1e-5);
        CHECK(std::abs(fast.energies["Pressure (bar)"] - general.energies["Pressure (bar)"]) < 0.5);
    }
}

TEST_ON_BOTH_SIDES("Sites follow from their parents alone", "[sites]") {
    const System system = mixture();
    System scrambled = system;
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        for (const VirtualSite& site : molecule.sites) {
            scrambled.positions[firstAtom + site.atoms[0]] += {0.1, 0.2, 0.3};
            scrambled.velocities[firstAtom + site.atoms[0]] = {1, 2, 3};
        }
    });
    CHECK(evaluate(scrambled, side).forces == evaluate(system, side).forces);
}

TEST_ON_BOTH_SIDES("Sites conserve energy", "[sites]") {
    checkEnergyConservation(mixture(), side);
}

TEST_ON_BOTH_SIDES("Sites give one rank's bits in every layout", "[sites]") {
    constexpr int kSearchInterval = 5;
    System system = mixture();
    system.dynamics.steps = 30;
    for (Double3& velocity : system.velocities) {
        velocity += {15, 10, 5};  // So that molecules change ranks.
    }
    const History whole = run(system, side, kSearchInterval);
    for (const auto& [ranks, transport] : {std::pair{RankLayout{{2, 2, 1}, 1}, TransportKind::Peer},
                                           std::pair{RankLayout{{3, 1, 1}, 0}, TransportKind::Staged}}) {
        const History divided = runDivided(system, side, kSearchInterval, ranks, transport);
        CHECK(divided.frames.back().hash() == whole.frames.back().hash());
        CHECK(divided.frames.back().forces == whole.frames.back().forces);
        CHECK(divided.energies.back().terms == whole.energies.back().terms);
    }
}

}  // namespace
}  // namespace lockstep::test
