#include "decomposition/rank_order.hpp"

#include <algorithm>
#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <numeric>
#include <utility>

#include "kernels/atoms/domain.hpp"
#include "kernels/core/random.hpp"

namespace lockstep {
namespace {

enum class Deal { Block, Cyclic };

std::vector<int> dealt(Deal deal, int nodes, int each) {
    std::vector<int> nodeOfProcess(static_cast<std::size_t>(nodes) * each);
    for (int process = 0; process < nodes * each; ++process) {
        nodeOfProcess[process] = deal == Deal::Block ? process / each : process % nodes;
    }
    return nodeOfProcess;
}

std::vector<int> nodesOnceOrdered(const RankLayout& layout, const std::vector<int>& nodeOfProcess) {
    std::vector<int> nodeOfRank(nodeOfProcess.size());
    for (int process = 0; const int rank : orderRanks(layout, nodeOfProcess)) {
        nodeOfRank.at(rank) = nodeOfProcess[process++];
    }
    return nodeOfRank;
}

/// The faces that domains on different nodes share.
int surface(Int3 grid, const std::vector<int>& nodeOfRank) {
    int faces = 0;
    for (int rank = 0; rank < product(grid); ++rank) {
        const auto [x, y, z] = Domain::ofRank(grid, rank).cell;
        for (const Int3 next :
             {Int3{(x + 1) % grid.x, y, z}, Int3{x, (y + 1) % grid.y, z}, Int3{x, y, (z + 1) % grid.z}}) {
            faces += nodeOfRank[Domain{grid}.rankOf(next)] == nodeOfRank[rank] ? 0 : 1;
        }
    }
    return faces;
}

TEST_CASE("on one node the ranks keep the launcher's order", "[geometry]") {
    CHECK(orderRanks({{2, 1, 2}, 3}, std::vector(7, 5)) == std::vector{0, 1, 2, 3, 4, 5, 6});
    CHECK(orderRanks({}, {0}) == std::vector{0});
}

TEST_CASE("ordering shrinks the surface between nodes, however the ranks were dealt", "[geometry]") {
    struct Case {
        Int3 grid;
        int nodes, facesOfBestBlock;
    };
    const auto [grid, nodes, facesOfBestBlock] = GENERATE(Case{{8, 8, 8}, 64, 24}, Case{{6, 6, 1}, 9, 8},
                                                          Case{{2, 2, 8}, 4, 8}, Case{{2, 6, 2}, 3, 8});
    const std::vector<int> launched =
        dealt(GENERATE(Deal::Block, Deal::Cyclic), nodes, product(grid) / nodes);
    const int ordered = surface(grid, nodesOnceOrdered({grid}, launched));
    CHECK(ordered == nodes * facesOfBestBlock / 2);
    CHECK(ordered < surface(grid, launched));
}

TEST_CASE("PME ranks are spread over the nodes, each beside the ranks that it serves", "[geometry]") {
    const RankLayout layout = GENERATE(RankLayout{{7, 2, 2}, 4}, RankLayout{{4, 3, 2}, 8});
    const std::vector<int> nodes = nodesOnceOrdered(layout, dealt(GENERATE(Deal::Block, Deal::Cyclic), 4, 8));
    const int ppRanks = layout.ppRanks();
    for (int node = 0; node < 4; ++node) {
        CHECK(std::count(nodes.begin() + ppRanks, nodes.end(), node) == layout.pmeRanks / 4);
    }
    for (int rank = 0; rank < ppRanks; ++rank) {
        CHECK(nodes[rank] == nodes[layout.meshRankOf(rank)]);
    }
}

TEST_CASE("on uneven nodes every rank is played once, in order within a node", "[geometry]") {
    Random random(1, 0, 0);
    const auto below = [&](int limit) { return static_cast<int>(random.uniform() * limit) % limit; };
    for (int trial = 0; trial < 300; ++trial) {
        const RankLayout layout{{1 + below(4), 1 + below(4), 1 + below(3)}, below(2) * below(9)};
        const int nodes = 1 + below(12);
        std::vector<int> launched(layout.ranks());
        std::ranges::generate(launched, [&] { return below(nodes); });
        const std::vector<int> ranks = orderRanks(layout, launched);

        std::vector<int> all(layout.ranks());
        std::iota(all.begin(), all.end(), 0);
        REQUIRE(std::ranges::is_permutation(ranks, all));
        REQUIRE(ranks.front() == 0);
        std::vector<int> latest(nodes, -1);
        for (const int process : all) {
            REQUIRE(std::exchange(latest[launched[process]], ranks[process]) < ranks[process]);
        }
    }
}

}  // namespace
}  // namespace lockstep
