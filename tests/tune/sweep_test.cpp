#include <catch2/catch_test_macros.hpp>
#include <set>

#include "tests/tune/pretend.hpp"

namespace lockstep::tune {

TEST_CASE("a large system is swept in every dimension of an 8-GPU node, and gets all of it") {
    Pretence node(8, 4'000'000);
    node.run(36000);
    for (const int gpus : {1, 2, 4, 8}) {
        CHECK(node.tried([&](const Layout& layout) { return layout.gpus == gpus; }));
    }
    for (const char* comm : {"staged", "direct", "rma", "peer", "nvshmem"}) {
        CHECK(node.tried([&](const Layout& layout) { return layout.comm == comm && !layout.threads; }));
    }
    for (const TaskKind& kind : kTaskKinds) {
        CHECK(node.tried([&](const Layout& layout) { return layout.tasks.*kind.side == "cpu"; }));
    }
    CHECK(node.tried([](const Layout& layout) { return layout.gpus == 8 && layout.ranks == 16; }));
    CHECK(node.tried([](const Layout& layout) { return layout.gpus == 8 && layout.cores == 32; }));
    CHECK(node.tried([](const Layout& layout) { return layout.gpus == 8 && layout.npme == 0; }));
    CHECK(node.tried([](const Layout& layout) { return layout.copies == 4; }));

    const Assessment result = assess(node.record);
    CHECK(result.headline == "Use 8 GPUs for speed");
    CHECK(adviceFor(result, Program::Lockstep, "throughput").entry.layout.gpus == 1);
    CHECK(adviceFor(result, Program::Lockstep, "4 GPUs").entry.layout.gpus == 4);
    CHECK(std::ranges::all_of(result.lockstep, [](const Entry& entry) { return entry.speeds.size() == 3; }));
    CHECK(node.run(36000) == 0);
}

TEST_CASE("a small system is told to use one GPU, and to share it for throughput") {
    Pretence node(8, 20'000);
    node.run(3600);
    const Assessment result = assess(node.record);
    CHECK(result.headline == "Use one GPU: more are no faster");
    CHECK(adviceFor(result, Program::Lockstep, "throughput").entry.layout.copies == 4);
    CHECK(adviceFor(result, Program::Lockstep, "throughput").entry.efficiency > 1);
}

TEST_CASE("100 seconds on one GPU compare ten layouts, with GROMACS") {
    Pretence node(1, 95'000);
    node.addGromacs();
    CHECK(node.run(100) > 90);
    const Assessment result = assess(node.record);
    CHECK(result.lockstep.size() >= 10);
    CHECK(result.gromacs.size() >= 8);
    CHECK(adviceFor(result, Program::Gromacs, "speed").entry.speeds.size() > 1);
    CHECK(
        std::ranges::any_of(node.record.omitted, [](const Omission& omission) { return !omission.pruned; }));
}

TEST_CASE("tune prunes before it launches") {
    Pretence node(8, 100'000);
    node.space.problem.heights = {1.3, 1.3, 1};  // At most 2 x 2 x 1 domains.
    node.record.setup.site.mps = false;
    node.run(36000);
    for (const Trial& trial : node.record.trials) {
        CHECK_NOTHROW(chooseLayout(node.space.problem, trial.layout.ranks, trial.layout.npme, std::nullopt));
        CHECK((trial.layout.threads || !trial.layout.sharesGpu()));
    }
    const auto eight =
        std::ranges::find(node.record.omitted, 8, [](const Omission& one) { return one.layout.gpus; });
    REQUIRE(eight != node.record.omitted.end());
    CHECK(eight->pruned);
    CHECK(eight->reason.find("nearest valid rank counts") != std::string::npos);
    const Layout shared{.gpus = 1, .cores = 16, .ranks = 2, .npme = 1, .threads = false, .comm = "peer"};
    CHECK(whyPruned(node.space, node.record.setup.site, shared).find("MPS") != std::string::npos);
}

TEST_CASE("start-up and warm-up stay out of the timings, and repeats take turns") {
    Pretence node(1, 95'000);
    node.addGromacs();
    node.tamper = [](Trial& trial) { trial.speed /= trial.pilot ? 2 : 1; };
    node.run(36000);
    const Trial* last = nullptr;
    for (const Trial& trial : node.record.trials) {
        CHECK(std::ranges::count(trialCommand(node.record.setup, trial).words, "-resethway") == 1);
        CHECK((last == nullptr || last->pilot || last->layout != trial.layout ||
               last->program != trial.program));
        last = &trial;
    }
    CHECK(entryOf(rank(node.record, Program::Lockstep), node.record.trials.front().layout)->spread == 0);
}

TEST_CASE("a transport that fails or hangs costs no GPU count") {
    Pretence node(8, 4'000'000);
    node.tamper = [](Trial& trial) {
        trial.outcome = trial.layout.comm == "peer"
                            ? Outcome::Hung
                            : (trial.layout.comm == "direct" ? Outcome::Unavailable : Outcome::Ran);
    };
    node.run(36000);
    const Assessment result = assess(node.record);
    CHECK(result.verdict == "PASS");
    CHECK(adviceFor(result, Program::Lockstep, "8 GPUs").entry.isRanked());
    CHECK(result.lockstep.back().place == 0);
}

TEST_CASE("flags fix their dimensions, and the one rank that verifies is not recommended") {
    Pretence node(4, 20'000);
    node.space.pmeRanks = 1;
    node.space.transports = {"staged", "rma"};
    node.space.fixedTasks = {"nb", "bonded", "pme", "update"};
    node.space.steps = 123;
    node.run(36000);
    for (const Trial& trial : node.record.trials) {
        const Layout& layout = trial.layout;
        CHECK(trial.steps == 123);
        CHECK(layout.tasks == Tasks{});
        CHECK(
            (layout.isOneRank() || (layout.npme == 1 && (layout.comm == "staged" || layout.comm == "rma"))));
    }
    CHECK(adviceFor(assess(node.record), Program::Lockstep, "speed").entry.layout.npme == 1);
}

TEST_CASE("several nodes are used whole, by processes") {
    Pretence nodes(4, 40'000'000);
    nodes.record.setup.site.nodes = 3;
    nodes.run(1e6);
    CHECK(adviceFor(assess(nodes.record), Program::Lockstep, "speed")
              .lines.sbatch.starts_with("sbatch --nodes=3 --ntasks-per-node=4 "));
    CHECK_FALSE(nodes.tried([](const Layout& layout) { return layout.nodes > 1 && layout.threads; }));
}

TEST_CASE("each GPU's cores come from its own share of the node") {
    const Pretence node(4, 1);
    const Site& site = node.record.setup.site;
    CHECK(coresOf(site, {.gpus = 2, .cores = 4}) == std::vector{0, 1, 16, 17});
    const std::vector<int> many = coresOf(site, {.gpus = 2, .cores = 64});
    CHECK(std::set(many.begin(), many.end()).size() == 64);
}

}  // namespace lockstep::tune
