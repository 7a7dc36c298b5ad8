// A mesh that several ranks share.
#include <catch2/matchers/catch_matchers_string.hpp>

#include "app/systems/builtin.hpp"
#include "decomposition/mesh/footprint.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

using Catch::Matchers::ContainsSubstring;

constexpr int kListLifetime = 5;

/// Water that fills a third of the box along x, so that some footprints are small and some empty.
System longBox(Int3 meshSize) {
    System system = buildSystem("water", 900, 1);
    system.box.vectors.xx *= 3;
    system.interactions.meshSize = meshSize;
    system.dynamics.steps = 20;
    system.dynamics.intervals.forces = 20;
    return system;
}

void checkAgreesToRounding(const History& divided, const History& whole) {
    double error = 0, size = 0;
    for (std::size_t atom = 0; atom < whole.frames.front().forces.size(); ++atom) {
        error += squaredLength(divided.frames.front().forces[atom] - whole.frames.front().forces[atom]);
        size += squaredLength(whole.frames.front().forces[atom]);
    }
    CHECK(std::sqrt(error / size) < 2e-6);
    CHECK(std::abs(divided.energies.front()["Coul. recip."] / whole.energies.front()["Coul. recip."] - 1) <
          1e-5);
}

TEST_CASE("the blocks of each stage cover the mesh once", "[geometry]") {
    constexpr Int3 kSize{7, 9, 10};
    for (const int ranks : {1, 2, 3, 7, 8, 11, 36}) {
        INFO(ranks);
        const MeshBlocks blocks(kSize, ranks);
        CHECK((blocks.columns() > 1) == (ranks == 8 || ranks == 36));
        const auto coversOnce = [&](const MeshBlock& whole, int parts, const auto& partOf) {
            std::vector<int> owners(whole.count());
            for (int part = 0; part < parts; ++part) {
                for (int number = 0; number < partOf(part).count(); ++number) {
                    ++owners.at(whole.numberOf(partOf(part).indexOf(number)));
                }
            }
            return std::ranges::count(owners, 1) == whole.count();
        };
        CHECK(coversOnce({.size = kSize}, ranks, [&](int rank) { return blocks.points(rank); }));
        CHECK(coversOnce(modesOf(kSize), ranks, [&](int rank) { return blocks.alongZ(rank); }));
        CHECK(coversOnce(modesOf(kSize), 2 * ranks,
                         [&](int part) { return blocks.alongY(part / 2, part % 2); }));
        CHECK(coversOnce(modesOf(kSize), 2 * ranks,
                         [&](int part) { return blocks.alongX(part / 2, part % 2); }));
    }
}

TEST_CASE("each PP rank has the PME rank whose run it is in", "[geometry]") {
    for (const RankLayout ranks :
         {RankLayout{{7, 1, 1}, 3}, RankLayout{{2, 1, 1}, 5}, RankLayout{{2, 2, 2}, 4}}) {
        for (int rank = 0; rank < ranks.ppRanks(); ++rank) {
            const int member = ranks.meshRankOf(rank) - ranks.ppRanks();
            CHECK((ranks.firstClientOf(member) <= rank && rank < ranks.firstClientOf(member + 1)));
        }
    }
}

TEST_CASE("a footprint has room for the drift and the stencil, and wraps", "[geometry]") {
    std::vector<OccupiedPlanes> sources{OccupiedPlanes(60)};
    sources[0][0] = sources[0][20 + 10] = sources[0][40 + 19] = 1;
    const PointSet footprint =
        footprintOf(sources, {.meshSize = {20, 20, 20}}, Box::rectangular({2, 2, 2}), 0.05);
    CHECK(footprint.planes[0] == std::vector{0, 1, 2, 3, 4, 19});
    CHECK(footprint.planes[1] == std::vector{9, 10, 11, 12, 13, 14});
    CHECK(footprint.planes[2] == std::vector{0, 1, 2, 3, 18, 19});
}

TEST_ON_BOTH_SIDES("slabs give bits that depend on their number alone", "[domains]") {
    const System system = longBox({55, 20, 21});
    const History whole = run(system, side, kListLifetime);
    for (const int pmeRanks : {2, 3}) {
        INFO(pmeRanks);
        const History first =
            runDivided(system, side, kListLifetime, {{1, 1, 1}, pmeRanks}, TransportKind::Staged);
        checkAgreesToRounding(first, whole);
        for (const auto& [grid, transport] : {std::pair{Int3{6, 1, 1}, TransportKind::Peer},
                                              std::pair{Int3{1, 2, 2}, TransportKind::Direct}}) {
            const History other = runDivided(system, side, kListLifetime, {grid, pmeRanks}, transport);
            CHECK(other.frames.back().hash() == first.frames.back().hash());
            CHECK(other.energies.back().terms == first.energies.back().terms);
        }
    }
}

TEST_ON_BOTH_SIDES("pencils, and slabs of which some are empty, agree with one rank", "[domains]") {
    const System system = longBox({30, 8, 9});
    const History whole = run(system, side, kListLifetime);
    for (const int pmeRanks : {9, 11}) {
        checkAgreesToRounding(
            runDivided(system, side, kListLifetime, {{2, 1, 1}, pmeRanks}, TransportKind::Peer), whole);
    }
}

TEST_ON_BOTH_SIDES("charge that leaves its footprint ends the run", "[domains]") {
    System system = longBox({55, 20, 21});

    system.dynamics.intervals.momentumRemoval = system.dynamics.intervals.thermostat = 0;
    system.dynamics.timeStep = 0.0005;
    system.dynamics.steps = 200;
    for (Atom& atom : system.topology.moleculeTypes.front().atoms) {
        atom.charge = 0.01 * atom.mass;  // So that all accelerate alike.
    }
    system.interactions.electricField[0].amplitude = 400;
    CHECK_THROWS_WITH(runDivided(system, side, 100, {{1, 1, 1}, 2}, TransportKind::Staged),
                      ContainsSubstring("smaller -nstlist"));
}

}  // namespace
}  // namespace lockstep::test
