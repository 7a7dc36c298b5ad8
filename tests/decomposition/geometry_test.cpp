// The pure functions of the decomposition.
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>

#include "decomposition/halo_shape.hpp"
#include "decomposition/partition.hpp"
#include "decomposition/rank_layout.hpp"
#include "decomposition/routes.hpp"
#include "kernels/core/random.hpp"

namespace lockstep {
namespace {

using Catch::Matchers::ContainsSubstring;

struct Unit {
    Position anchor, atom;
};

/// Whether the owner of `unit` keeps it, or sends it to `rank`.
bool reaches(const Unit& unit, int rank, const Partition& partition, const HaloShape& shape) {
    const int owner = rankAt(partition.data(), ticksOf(unit.anchor));
    int copies = owner == rank ? 1 : 0;
    for (const Domain& other : shape.neighboursOf(partition[owner], partition)) {
        const bool sent = shape.isNeeded(other, unit.anchor, ticksBetween(unit.anchor, unit.atom));
        copies += sent && other.rankOf(other.cell) == rank ? 1 : 0;
    }
    return copies == 1;
}

/// Work in a tilted, thin cloud that wraps around the box.
std::vector<WorkSample> cloud() {
    const Box cube = Box::rectangular({1, 1, 1});
    Random random(2, 0, 0);
    std::vector<WorkSample> samples(20'000);
    for (WorkSample& sample : samples) {
        const double along = 0.2 * random.normal();
        const Double3 point{along, 0.4 + along + 0.03 * random.normal(),
                            0.7 - along + 0.03 * random.normal()};
        sample = {ticksOf(cube.toPosition(point, 0)), 1};
    }
    return samples;
}

Partition balancedOn(Int3 grid, const std::vector<WorkSample>& samples) {
    return balancedPartition(grid, samples, [](std::vector<double>& /*bins*/) {});
}

TEST_CASE("a balanced partition gives each point to one domain, and each domain equal work", "[geometry]") {
    const Int3 grid = GENERATE(Int3{2, 2, 2}, Int3{1, 1, 9}, Int3{4, 3, 2}, Int3{3, 1, 5});
    const std::vector<WorkSample> samples = cloud();
    const Partition partition = balancedOn(grid, samples);
    std::vector<int> work(partition.size());
    int misplaced = 0;
    for (const WorkSample& sample : samples) {
        const Position point{sample.corner.x, sample.corner.y, sample.corner.z};
        const int rank = rankAt(partition.data(), sample.corner);
        const auto holders =
            std::ranges::count_if(partition, [&](const Domain& at) { return at.contains(point); });
        misplaced += holders == 1 && partition[rank].contains(point) ? 0 : 1;
        ++work[rank];
    }
    CHECK(misplaced == 0);
    CHECK(std::ranges::max(work) < 1.02 * 20'000 / product(grid));
}

TEST_CASE("no domain vanishes where the work is in one point, or nowhere", "[geometry]") {
    const std::vector<WorkSample> samples(GENERATE(0, 1), {{UINT32_MAX, 0, 5}, 1e9F});
    for (const Domain& domain : balancedOn({3, 4, 5}, samples)) {
        CHECK((domain.first.x < domain.last.x && domain.first.y < domain.last.y &&
               domain.first.z < domain.last.z));
    }
}

TEST_CASE("the rank that computes a pair has one copy of each partner", "[geometry]") {
    constexpr double kRange = 1.1;
    constexpr double kUnitReach = 0.4;
    const Box box =
        GENERATE(Box::rectangular({9, 7, 8}), Box::rectangular({2.3, 3.1, 12}), Box{{6, 0, 6, 3, 3, 4.243}});
    const Int3 grid = GENERATE(Int3{2, 2, 2}, Int3{3, 1, 2}, Int3{1, 5, 1}, Int3{4, 3, 7});
    const Partition partition = GENERATE(false, true) ? balancedOn(grid, cloud()) : equalPartition(grid);
    const HaloShape shape(box, kRange, kUnitReach);
    Random random(1, 0, 0);
    const auto step = [&](double length) {
        return normalized(Double3{random.normal(), random.normal(), random.normal()}) * length;
    };
    int missing = 0;
    for (int trial = 0; trial < 5000; ++trial) {
        const Double3 first = box.vectors.rowTimes({random.uniform(), random.uniform(), random.uniform()});
        const Double3 second = first + step(kRange);
        const Unit a{box.toPosition(first + step(kUnitReach), 0), box.toPosition(first, 0)};
        const Unit b{box.toPosition(second + step(kUnitReach), 0), box.toPosition(second, 0)};
        const int rank = rankAt(partition.data(), ticksOf(lowerCorner(a.anchor, b.anchor)));
        missing += reaches(a, rank, partition, shape) && reaches(b, rank, partition, shape) ? 0 : 1;
    }
    CHECK(missing == 0);
}

TEST_CASE("the halo lies above a domain only", "[geometry]") {
    const Box box = Box::rectangular({12, 12, 12});
    const HaloShape shape(box, 1.1, 0.2);
    const auto reachesMiddle = [&](double x) {
        const Position at = box.toPosition({x, 1, 1}, 0);
        return reaches({at, at}, 1, equalPartition({3, 1, 1}), shape);
    };
    CHECK(reachesMiddle(9.2));
    CHECK_FALSE(reachesMiddle(9.4));
    CHECK_FALSE(reachesMiddle(3.9));
}

TEST_CASE("two units agree on their lower corner", "[geometry]") {
    constexpr std::uint32_t kHalf = 1U << 31U;
    const Position a{5, 0xfffffff0, 7};
    const Position b{9, 3, 7 + kHalf};
    CHECK(ticksBetween(lowerCorner(a, b), a) == Int3{});
    CHECK(ticksBetween(lowerCorner(b, a), a) == Int3{});
}

TEST_CASE("the grid has the least halo", "[geometry]") {
    CHECK(bestGrid({{40, 5, 5}, 1.2, 1.2}, 4) == Int3{4, 1, 1});
    CHECK(bestGrid({{5, 5, 40}, 1.2, 1.2}, 4) == Int3{1, 1, 4});
    CHECK(bestGrid({{30, 30, 30}, 1.2, 1.2}, 64) == Int3{4, 4, 4});
    CHECK_FALSE(bestGrid({{3, 3, 3}, 1.2, 1.2}, 7));
}

TEST_CASE("a layout is chosen or refused with its reason", "[geometry]") {
    const LayoutProblem small{{3.1, 3.1, 3.1}, 1.2, 1.2, true};
    CHECK(chooseLayout(small, 5, -1, {}).pmeRanks == 1);
    CHECK(chooseLayout(small, 8, -1, {}).pmeRanks == 0);  // Seven domains would be too thin.
    CHECK(chooseLayout({{30, 30, 30}, 1.2, 1.2, true}, 32, -1, {}).pmeRanks == 0);  // Not 31 slices.
    CHECK(chooseLayout(small, 4, -1, Int3{2, 2, 1}).pmeRanks == 0);
    CHECK(chooseLayout({small.heights, 1.2, 1.2, false}, 4, -1, {}).ppRanks() == 4);
    CHECK_THROWS_WITH(chooseLayout(small, 7, 0, {}), ContainsSubstring("at most 5 x 5 x 5") &&
                                                         ContainsSubstring("6 with -npme 0") &&
                                                         ContainsSubstring("7 with -npme 1"));
    CHECK_THROWS_WITH(chooseLayout(small, 6, 0, Int3{2, 2, 1}), ContainsSubstring("takes 4 PP ranks"));
    CHECK(chooseLayout(small, 6, 2, {}).ppRanks() == 4);
    CHECK_THROWS_WITH(chooseLayout(small, 9, 2, {}), ContainsSubstring("8 with -npme 2"));
}

TEST_CASE("an undividable system keeps one PP rank", "[geometry]") {
    const LayoutProblem whole{{9, 9, 9}, 1.2, 1.2, true, "knots"};
    CHECK(validLayouts(whole, 16).size() == 2);
    CHECK(chooseLayout(whole, 2, -1, {}).pmeRanks == 1);
    CHECK_THROWS_WITH(chooseLayout(whole, 3, -1, {}),
                      ContainsSubstring("knots need all atoms on one PP rank"));
}

TEST_CASE("routes pair each rank's sends with its peers' receives", "[geometry]") {
    // Solute then solvent for each of three destinations: rank 0 sends 2 + 3 to rank 2, and rank 1 sends it 0
    // + 4.
    const std::vector<std::vector<int>> starts{
        {0, 0, 0, 0, 0, 2, 5}, {0, 1, 1, 1, 1, 1, 5}, {0, 0, 0, 0, 0, 0, 0}};
    const Routes routes = routesFrom(starts, 2);
    CHECK(routes.sent == 0);
    CHECK(routes.received == 9);
    CHECK(routes.receivedSolvent == 7);
    REQUIRE(routes.legs.size() == 2);
    CHECK(routes.legs[1].in.first == 5);
    CHECK(routes.reversed().legs[1].out.count == 4);
    CHECK(routesFrom(starts, 1).legs[1].out.first == 1);
}

}  // namespace
}  // namespace lockstep
