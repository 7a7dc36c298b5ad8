#include "app/doctor/slow_pairs.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <functional>
#include <set>

#include "tests/doctor/sample_node.hpp"

namespace lockstep::doctor::test {
namespace {

Facts onTwoNodes(Facts facts) {
    facts.nodes.push_back(facts.nodes.front());
    for (int rank = 0; rank < 8; ++rank) {
        facts.ranks[rank].host = "first";
        RankFacts twin = facts.ranks[rank];
        twin.node = 1;
        twin.host = "second";
        facts.ranks.push_back(twin);
    }
    return facts;
}

/// 200 GB/s within a node and 40 across, and half of that for the pairs that are `isSlow`.
std::vector<Problem> problemsIf(const Facts& facts, const std::function<bool(RankPair)>& isSlow) {
    PathResult direct{.name = "direct", .available = true};
    for (const std::vector<RankPair>& round : roundsToCompare(facts)) {
        for (const RankPair pair : round) {
            direct.pairs.push_back(
                {pair, {1000000, (onOneNode(facts, pair) ? 5e-6 : 25e-6) * (isSlow(pair) ? 2 : 1)}});
        }
    }
    return findSlowPairs(facts, {.transports = {direct}});
}

}  // namespace

TEST_CASE_METHOD(SampleNode,
                 "All 28 pairs of a node and all its ports are timed, one pair a node at a time") {
    const Facts two = onTwoNodes(facts());
    std::set<std::pair<int, int>> within;
    std::set<std::pair<int, std::string>> ports;
    for (const std::vector<RankPair>& round : roundsToCompare(two)) {
        std::set<int> busy;
        for (const auto [first, second] : round) {
            for (const int node : std::set{two.ranks[first].node, two.ranks[second].node}) {
                CHECK(busy.insert(node).second);
            }
            if (onOneNode(two, {first, second})) {
                within.emplace(first, second);
            } else {
                ports.insert({{0, portOf(two, first)}, {1, portOf(two, second)}});
            }
        }
    }
    CHECK(within.size() == 2 * 28);
    CHECK(ports.size() == 2 * 8);
}

TEST_CASE_METHOD(SampleNode, "A GPU or a port at half its rate is named") {
    using Catch::Matchers::ContainsSubstring;
    Facts two = onTwoNodes(facts());
    CHECK(problemsIf(two, [](RankPair) { return false; }).empty());

    const auto gpu = problemsIf(two, [](RankPair pair) { return pair.second == 7; });
    REQUIRE(gpu.size() == 1);
    CHECK(gpu[0].severity == Severity::Warning);
    CHECK_THAT(gpu[0].what,
               ContainsSubstring("7 of 56 pairs (NVLink)") && ContainsSubstring("6 and 7 at 100.00"));

    two.ranks[11].networkPorts = "mlx5_9:1";
    const auto port = problemsIf(two, [](RankPair pair) { return pair == RankPair{3, 11}; });
    REQUIRE(port.size() == 1);
    CHECK_THAT(port[0].what, ContainsSubstring("3 (first mlx5_3:1) and 11 (second mlx5_9:1) at 20.00"));
}

}  // namespace lockstep::doctor::test
