#include "app/setup/transport_choice.hpp"

#include <catch2/catch_test_macros.hpp>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "comm/transport/peer_reach.hpp"
#include "tests/comm/harness.hpp"

namespace lockstep {
namespace {

using Catch::Matchers::ContainsSubstring;

/// A machine on which everything works and `peer` is fastest, until a test says otherwise.
struct FakeMachine {
    TransportChoice choose(const std::optional<std::string>& asked = {}) {
        return chooseTransport(asked ? transportNamed(*asked) : std::nullopt, environment,
                               [&](const TransportSpec& spec) {
                                   probed.insert(nameOf(spec));
                                   return results.at(nameOf(spec));
                               });
    }

    std::string chosen(const std::optional<std::string>& asked = {}) { return nameOf(choose(asked).spec); }

    Environment environment;
    std::map<std::string, ProbeResult> results{{"staged", {"", 9}},      {"direct", {"", 5}},
                                               {"rma", {"", 6}},         {"peer", {"", 1}},
                                               {"peer+direct", {"", 5}}, {"peer+staged", {"", 9}}};
    std::set<std::string> probed;
};

}  // namespace

TEST_CASE_METHOD(FakeMachine, "Auto takes the fastest transport that passes", "[choice]") {
    CHECK(chosen() == "peer");
    results["peer"].seconds = 100;
    CHECK(chosen() == "direct");
    results["direct"].failure = "not CUDA-aware";
    CHECK(chosen() == "staged");
    CHECK_THAT(choose().reason, ContainsSubstring("not CUDA-aware"));
    results["staged"].failure = results["peer"].failure = "broken";
    CHECK_THROWS_AS(choose(), CollectiveError);
}

TEST_CASE_METHOD(FakeMachine, "Auto mixes transports where peer reaches only some ranks", "[choice]") {
    results["peer"] = {.failure = "different nodes", .reachesSomeLinks = true};
    CHECK(chosen() == "peer+direct");
    CHECK_THAT(choose().reason, ContainsSubstring("different nodes"));
    results["direct"].failure = "not CUDA-aware";
    CHECK(chosen() == "peer+staged");
    results["peer+staged"].failure = "no IPC";
    CHECK(chosen() == "staged");
}

TEST_CASE_METHOD(FakeMachine, "Between nodes auto takes direct whenever it works", "[choice]") {
    const bool nodesHoldSeveral = GENERATE(false, true);
    results["peer"] = {
        .failure = "different nodes", .reachesSomeLinks = nodesHoldSeveral, .spansNodes = true};
    results["direct"].seconds = 100;
    CHECK(chosen() == (nodesHoldSeveral ? "peer+direct" : "direct"));
    results["direct"].failure = "not CUDA-aware";
    CHECK(chosen() == (nodesHoldSeveral ? "peer+staged" : "staged"));
}

TEST_CASE_METHOD(FakeMachine, "GPUs hidden by --gpus-per-task are named, and staged still runs", "[choice]") {
    using enum gpu::Reach;
    const PeerReach reach({0, 0}, {{Reachable, Reachable}, {Hidden, Reachable}});
    results["peer"].failure = reach.obstacleBetween({0, Side::Device}, {1, Side::Device});
    results["direct"].failure = "no IPC";
    CHECK(chosen() == "staged");
    CHECK_THAT(choose().reason, ContainsSubstring("ranks 0 and 1 cannot see each other's GPU"));
    CHECK_THROWS_WITH(choose("peer"), ContainsSubstring("--gpus-per-node instead of --gpus-per-task"));
}

TEST_CASE_METHOD(FakeMachine, "A copy that CUDA would take through the host is not direct", "[choice]") {
    using enum gpu::Reach;
    // Rank 1 uses no GPU. Ranks 0 and 2 are no neighbours in a ring of four.
    std::vector<std::vector<gpu::Reach>> matrix(4, {Reachable, Hidden, Reachable, Reachable});
    matrix[1].clear();
    CHECK(PeerReach({0, 0, 0, 0}, matrix).obstacleToDirectCopies().empty());
    matrix[2][0] = NoPeerAccess;
    results["direct"].failure = PeerReach({0, 0, 0, 0}, matrix).obstacleToDirectCopies();
    results["peer"] = {.failure = "no peer access", .reachesSomeLinks = true};
    CHECK(chosen() == "peer+staged");
    CHECK_THROWS_WITH(choose("direct"), ContainsSubstring("ranks 0 and 2 have no peer access"));
}

TEST_CASE_METHOD(FakeMachine, "An explicit transport never falls back", "[choice]") {
    environment.emplace("GMX_DISABLE_DIRECT_GPU_COMM", "1");
    CHECK(chosen("rma") == "rma");
    results["peer"] = {.failure = "different nodes", .reachesSomeLinks = true};
    try {
        choose("peer");
        FAIL("it was chosen");
    } catch (const CollectiveError& error) {
        CHECK(error.code() == ExitCode::Unavailable);
        CHECK_THAT(error.what(), ContainsSubstring("different nodes"));
    }
    CHECK_FALSE(transportNamed("pigeon"));
}

TEST_CASE_METHOD(FakeMachine, "A probe that delivered wrong bytes gives the cause WrongData", "[choice]") {
    results["peer"] = {.failure = "no wrong data, but no IPC"};
    results["direct"] = {.failure = "garbled", .wrongData = true};
    CHECK(test::causeThrownBy([&] { choose("peer"); }) == ErrorCause::Other);
    CHECK(test::causeThrownBy([&] { choose("direct"); }) == ErrorCause::WrongData);
}

TEST_CASE_METHOD(FakeMachine, "GROMACS's variables select a transport, and disabling wins", "[choice]") {
    const std::string variable =
        GENERATE("GMX_ENABLE_DIRECT_GPU_COMM", "GMX_GPU_DD_COMMS", "GMX_GPU_PME_PP_COMMS");
    environment.emplace(variable, "1");
    CHECK(chosen() == "direct");
    CHECK_THAT(choose().reason, ContainsSubstring(variable));
    CHECK_THAT(notesOnTransportVariables(environment).at(0), ContainsSubstring(variable));
    results["direct"].failure = "not CUDA-aware";
    CHECK_THROWS_AS(choose(), CollectiveError);
    environment.emplace("GMX_DISABLE_DIRECT_GPU_COMM", "1");
    CHECK(chosen() == "staged");
}

TEST_CASE_METHOD(FakeMachine, "GMX_FORCE_GPU_AWARE_MPI allows direct without a probe", "[choice]") {
    environment.emplace("GMX_FORCE_GPU_AWARE_MPI", "1");
    CHECK(chosen("direct") == "direct");
    CHECK(chosen() == "peer");
    results["peer"].failure = "different nodes";
    CHECK(chosen() == "direct");
    results["peer"].reachesSomeLinks = true;
    CHECK(chosen() == "peer+direct");
    CHECK(probed == std::set<std::string>{"staged", "peer", "peer+staged"});
}

}  // namespace lockstep
