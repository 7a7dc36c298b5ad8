// A Coulomb cut-off that is shorter than the Lennard-Jones one.
#include "app/systems/replicate.hpp"
#include "kernels/pme/tuning.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

double coulombOf(const Energies& energies) {
    return energies["Coulomb (SR)"] + energies["Coul. recip."];
}

/// No atom of a chain feels another, so excluded pairs lie in both shells.
System withWholeChainsExcluded(System system) {
    MoleculeType& chain = system.topology.moleculeTypes.front();
    for (int atom = 0; atom < chain.size(); ++atom) {
        chain.exclusions[atom].clear();
        for (int other = 0; other < chain.size(); ++other) {
            if (other != atom) {
                chain.exclusions[atom].push_back(other);
            }
        }
    }
    return system;
}

/// It takes the general kernel.
System withPotentialSwitch(System system) {
    system.interactions.lennardJonesSwitch = Switch::Potential;
    return system;
}

/// Compares with the Gaussian on a mesh so fine that both splits are converged.
void checkAgainstGaussian(System gaussian, Side side, Int3 meshSize) {
    gaussian.interactions.ewaldTolerance = 1e-9;
    gaussian.interactions.splineOrder = 6;
    gaussian.interactions.meshSize = meshSize;
    System shells = gaussian;
    shells.interactions = TunedSplit{meshSize, 6, {0.01}, 0.9}.appliedTo(gaussian.interactions);
    const Evaluation wanted = evaluate(gaussian, Side::Host);
    const Evaluation got = evaluate(shells, side);
    CHECK(rmsDifference(got.forces, wanted.forces) / rms(wanted.forces) < 3e-5);
    CHECK(std::abs(coulombOf(got.energies) / coulombOf(wanted.energies) - 1) < 1e-5);
    CHECK(std::abs(got.energies["LJ (SR)"] / wanted.energies["LJ (SR)"] - 1) < 1e-5);
    CHECK(std::abs(got.energies["Pressure (bar)"] - wanted.energies["Pressure (bar)"]) < 2);
}

TEST_ON_BOTH_SIDES("A far shell leaves the forces, energies and pressure as they are", "[shells]") {
    for (const System& system :
         {charmmLike(), withWholeChainsExcluded(charmmLike()), withPotentialSwitch(charmmLike())}) {
        CAPTURE(system.topology.moleculeTypes.front().exclusions[0].size(),
                system.interactions.lennardJonesSwitch);
        checkAgainstGaussian(system, side, {64, 64, 64});
    }
}

TEST_CASE("A far shell is as right in a box that is large enough for the CPU's fast kernels",
          "[shells][cpu]") {
    checkAgainstGaussian(replicate(withWholeChainsExcluded(charmmLike()), {2, 2, 2}), Side::Host,
                         {128, 128, 128});
}

TEST_ON_BOTH_SIDES("A tuned far shell is as near the converged forces as the input's split", "[shells]") {
    const System given = charmmLike();
    System converged = given;
    converged.interactions.ewaldTolerance = 1e-9;
    converged.interactions.splineOrder = 6;
    converged.interactions.meshSize = {64, 64, 64};
    const std::vector<Double3> wanted = evaluate(converged, Side::Host).forces;
    const System shells = tuned(given);
    REQUIRE(shells.interactions.coulombCutoff);
    CHECK(product(shells.interactions.meshSize) <= product(given.interactions.meshSize));
    CHECK(rmsDifference(evaluate(shells, side).forces, wanted) <
          rmsDifference(evaluate(given, side).forces, wanted));
}

TEST_CASE("Only an input that gains from a far shell gets one", "[shells][cpu]") {
    CHECK(tuned(charmmLike()).interactions.coulombCutoff == 0.96);
    using Change = void (*)(System&);
    for (const Change change : std::initializer_list<Change>{
             [](System& system) { system.interactions.lennardJonesSwitch = Switch::None; },
             [](System& system) { system.interactions.lennardJonesCutoff = 1.1; },
             [](System& system) { system.interactions.cutoff = 1.05; },
             [](System& system) { system.list.driftTolerance = -1; },
             [](System& system) { system.topology.blocks[1].count /= 10; },  // Little water.
             [](System& system) {
                 std::ranges::fill(system.topology.lennardJonesTable, LennardJones{1e-3, 1e-6});
             }}) {
        System system = charmmLike();
        change(system);
        CHECK_FALSE(tuned(system).interactions.coulombCutoff);
    }
}

TEST_ON_BOTH_SIDES("A far shell gives one rank's bits on several, and after a restart", "[shells]") {
    constexpr int kSearchInterval = 5;
    System system = tuned(charmmLike());
    system.dynamics.steps = 2 * kSearchInterval + 2;
    system.dynamics.intervals.positions = 6;
    const History whole = run(system, side, kSearchInterval);
    REQUIRE(whole.lists.nearRadius < system.interactions.cutoff);
    const std::uint64_t wanted = whole.frames.back().hash();
    CHECK(runResumed(system, side, kSearchInterval, kSearchInterval).frames.back().hash() == wanted);

    system.dynamics.intervals.energy = 1;  // Such steps take other kernels.
    const History divided = runDivided(system, side, kSearchInterval, {{2, 1, 2}, 0}, TransportKind::Peer);
    CHECK(divided.frames.back().hash() == wanted);
    CHECK(divided.energies.back().terms == whole.energies.back().terms);
}

}  // namespace
}  // namespace lockstep::test
