#include <catch2/catch_test_macros.hpp>
#include <set>

#include "tests/tune/mock_machine.hpp"

namespace lockstep::tune {

TEST_CASE("a large system is swept in every dimension of an 8-GPU node, and gets all of it") {
    MockMachine node(8, 4'000'000);
    node.run(36000);
    for (const int gpus : {1, 2, 4, 8}) {
        CHECK(node.tried([&](const Layout& layout) { return layout.gpus == gpus; }));
    }
    for (const TransportTraits& traits : kTransports) {
        CHECK(node.tried(
            [&](const Layout& layout) { return layout.transport == traits.kind && !layout.threads; }));
    }
    for (const Task task : kTasks) {
        CHECK(node.tried([&](const Layout& layout) { return sideOf(layout.placement, task) == Side::Host; }));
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
    MockMachine node(8, 20'000);
    node.run(3600);
    const Assessment result = assess(node.record);
    CHECK(result.headline == "Use one GPU: more are no faster");
    CHECK(adviceFor(result, Program::Lockstep, "throughput").entry.layout.copies == 4);
    CHECK(adviceFor(result, Program::Lockstep, "throughput").entry.efficiency > 1);
}

TEST_CASE("100 seconds on one GPU compare ten layouts, with GROMACS") {
    MockMachine node(1, 95'000);
    node.addGromacs();
    CHECK(node.run(100) > 90);
    const Assessment result = assess(node.record);
    CHECK(result.lockstep.size() >= 10);
    CHECK(result.gromacs.size() >= 8);
    CHECK(adviceFor(result, Program::Gromacs, "speed").entry.speeds.size() > 1);
    CHECK(std::ranges::any_of(node.record.skipped,
                              [](const SkippedLayout& skipped) { return !skipped.pruned; }));
}

TEST_CASE("-npme is swept for each number of GPUs, and GROMACS in its own settings") {
    MockMachine node(8, 4'000'000);
    node.addGromacs();
    Setup& setup = node.record.setup;
    const auto commandWith = [&](const std::function<bool(const Layout&)>& holds) {
        const auto trial = std::ranges::find_if(node.record.trials, [&](const Trial& one) {
            return one.program == Program::Gromacs && holds(one.layout);
        });
        return trial == node.record.trials.end() ? "" : shellText(trialCommand(setup, *trial));
    };
    const auto hasGraphs = [](const Layout& layout) { return layout.graphsOverRanks; };
    const auto hasNvshmem = [](const Layout& layout) { return layout.transport == TransportKind::Nvshmem; };
    const auto hasLongList = [](const Layout& layout) { return layout.nstlist == 400; };
    node.space.repeats = 1;
    SECTION("thread-MPI") {
        node.run(36000);
        for (const int gpus : {4, 8}) {
            for (const int npme : {0, 1, 2}) {
                CHECK(node.tried(
                    [&](const Layout& layout) { return layout.gpus == gpus && layout.npme == npme; }));
            }
        }
        CHECK(commandWith(hasGraphs).starts_with("GMX_CUDA_GRAPH=1 "));
        CHECK(commandWith(hasLongList).find("-nstlist 400") != std::string::npos);
        CHECK(commandWith(hasNvshmem).empty());
    }
    SECTION("library MPI") {
        setup.gromacs.build.usesMpi = true;
        node.run(36000);
        CHECK(commandWith(hasNvshmem).starts_with("GMX_ENABLE_NVSHMEM=1 "));
        CHECK_FALSE(
            node.tried([](const Layout& layout) { return layout.graphsOverRanks && layout.ranks > 2; }));
    }
    SECTION("an old release, and an input that fixes its buffer") {
        setup.gromacs.build.version = "2022.5";
        setup.gromacs.nstlist = 0;
        node.run(36000);
        CHECK(commandWith([](const Layout& layout) { return layout.isGromacsVariant(); }).empty());
    }
}

TEST_CASE("GROMACS is not given layouts that are fatal to it") {
    const GromacsBuild build{.version = "2026.3", .decomposesPme = true};
    for (const int ppRanks : {7, 11, 15, 23, 24, 31}) {
        const Layout layout{.gpus = ppRanks + 1, .ranks = ppRanks + 1, .npme = 1};
        CHECK(whyGromacsCannot(layout, build).empty() == (ppRanks != 23 && ppRanks != 31));
    }
    CHECK(whyGromacsCannot({.gpus = 8, .ranks = 8, .npme = 2, .transport = TransportKind::Direct}, build)
              .empty());
    CHECK_FALSE(
        whyGromacsCannot({.gpus = 8, .ranks = 8, .npme = 2, .transport = TransportKind::Staged}, build)
            .empty());
}

TEST_CASE("repeats of GROMACS last long enough to be metered") {
    MockMachine node(1, 95'000);
    node.addGromacs();
    node.record.setup.allocation.metersEnergy = true;
    node.run(100);
    const Trial repeat = planTrial(node.space, node.record, Program::Gromacs, node.record.trials[2].layout);
    const double stepMs = node.record.msPerStep(node.record.trials[2].speed);
    CHECK(stepMs * node.record.trials[2].steps < 1e3 * kLeastSecondsToMeter);
    CHECK(stepMs * repeat.steps > 1e3 * kLeastSecondsToMeter);
}

TEST_CASE("tune prunes before it launches") {
    MockMachine node(8, 100'000);
    node.space.problem.heights = {1.3, 1.3, 1};  // At most 2 x 2 x 1 domains.
    node.record.setup.allocation.mps = false;
    node.run(36000);
    for (const Trial& trial : node.record.trials) {
        CHECK_NOTHROW(chooseLayout(node.space.problem, trial.layout.ranks, trial.layout.npme, std::nullopt));
        CHECK((trial.layout.threads || !trial.layout.sharesGpu()));
    }
    const auto eight =
        std::ranges::find(node.record.skipped, 8, [](const SkippedLayout& one) { return one.layout.gpus; });
    REQUIRE(eight != node.record.skipped.end());
    CHECK(eight->pruned);
    CHECK(eight->reason.find("nearest valid rank counts") != std::string::npos);
    const Layout shared{
        .gpus = 1, .cores = 16, .ranks = 2, .npme = 1, .threads = false, .transport = TransportKind::Peer};
    CHECK(whyPruned(node.space, node.record.setup.allocation, shared).find("MPS") != std::string::npos);
}

TEST_CASE("start-up and warm-up stay out of the timings, and repeats take turns") {
    MockMachine node(1, 95'000);
    node.addGromacs();
    node.editTrial = [](Trial& trial) { trial.speed /= trial.pilot ? 2 : 1; };
    node.run(36000);
    const Trial* last = nullptr;
    for (const Trial& trial : node.record.trials) {
        CHECK(std::ranges::count(trialCommand(node.record.setup, trial).arguments, "-resethway") == 1);
        CHECK((last == nullptr || last->pilot || last->layout != trial.layout ||
               last->program != trial.program));
        last = &trial;
    }
    CHECK(entryOf(rank(node.record, Program::Lockstep), node.record.trials.front().layout)->spread == 0);
}

TEST_CASE("every GPU count is ranked even if a transport fails or hangs") {
    MockMachine node(8, 4'000'000);
    node.editTrial = [](Trial& trial) {
        trial.outcome =
            trial.layout.transport == TransportKind::Peer
                ? Outcome::Hung
                : (trial.layout.transport == TransportKind::Direct ? Outcome::Unavailable : Outcome::Ran);
    };
    node.run(36000);
    const Assessment result = assess(node.record);
    CHECK(result.verdict == Verdict::Pass);
    CHECK(adviceFor(result, Program::Lockstep, "8 GPUs").entry.isRanked());
    CHECK(result.lockstep.back().place == 0);
}

TEST_CASE("flags fix their dimensions, and the one rank that verifies is not recommended") {
    MockMachine node(4, 20'000);
    node.space.pmeRanks = 1;
    node.space.transports = {TransportKind::Staged, TransportKind::Rma};
    node.space.fixedPlacement = {Side::Device, Side::Device, Side::Device, Side::Device};
    node.space.steps = 123;
    node.run(36000);
    for (const Trial& trial : node.record.trials) {
        const Layout& layout = trial.layout;
        CHECK(trial.steps == 123);
        CHECK(layout.tasksOn(Side::Device) == 4);
        CHECK((layout.isOneRank() || (layout.npme == 1 && (layout.transport == TransportKind::Staged ||
                                                           layout.transport == TransportKind::Rma))));
    }
    CHECK(adviceFor(assess(node.record), Program::Lockstep, "speed").entry.layout.npme == 1);
}

TEST_CASE("several nodes are used whole, by processes") {
    MockMachine nodes(4, 40'000'000);
    nodes.record.setup.allocation.nodes = 3;
    nodes.run(1e6);
    CHECK(adviceFor(assess(nodes.record), Program::Lockstep, "speed")
              .lines.sbatch.starts_with("sbatch --nodes=3 --ntasks-per-node=4 "));
    CHECK_FALSE(nodes.tried([](const Layout& layout) { return layout.nodes > 1 && layout.threads; }));
}

TEST_CASE("each GPU's cores come from its own share of the node") {
    const MockMachine node(4, 1);
    const Allocation& allocation = node.record.setup.allocation;
    CHECK(coresOf(allocation, {.gpus = 2, .cores = 4}) == std::vector{0, 1, 16, 17});
    const std::vector<int> many = coresOf(allocation, {.gpus = 2, .cores = 64});
    CHECK(std::set(many.begin(), many.end()).size() == 64);
}

}  // namespace lockstep::tune
