// What lockstep report advises from sweeps on several GPUs.
#include <catch2/catch_test_macros.hpp>

#include "app/publish/baseline.hpp"
#include "app/publish/job_script.hpp"
#include "app/publish/page.hpp"
#include "tests/tune/mock_machine.hpp"

namespace lockstep::publish {
namespace {

using tune::Layout;
using tune::Program;

Layout onGpus(int gpus, TransportKind transport = TransportKind::Direct) {
    return gpus == 1
               ? Layout{.gpus = 1, .cores = 16}
               : Layout{.gpus = gpus, .cores = 16 * gpus, .ranks = gpus, .npme = 1, .transport = transport};
}

/// Efficiencies of 90%, 65% and 40% on 2, 4 and 8 GPUs.
Results eightGpus() {
    tune::MockMachine node(8, 1'000'000);
    node.addGromacs();
    node.editTrial = [](tune::Trial& trial) { trial.watts = 500 * trial.layout.gpus; };
    for (const auto& [gpus, speed] : {std::pair{1, 100.0}, {2, 180.0}, {4, 260.0}, {8, 320.0}}) {
        node.add(onGpus(gpus), {speed}, Program::Gromacs);
    }
    node.add(onGpus(2, TransportKind::Staged), {125}, Program::Gromacs);
    node.add({.gpus = 1, .cores = 128}, {140}, Program::Gromacs);
    node.add({.gpus = 1, .cores = 16, .copies = 2}, {60}, Program::Gromacs);
    return {.sweeps = {{node.record, "2026.0"}},
            .checks = {{{kGromacsCheck, "2026.0", "a", 1'000'000}, Verdict::Pass, true}},
            .releases = {"2026.0"}};
}

Layout advisedBy(const Results& results, double leastEfficiency) {
    const Case one = guidanceOf(results, leastEfficiency).cases.front();
    return one.options.at(one.advised).entry.layout;
}

bool says(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("more GPUs are advised only at the site's efficiency") {
    const Results results = eightGpus();
    for (const auto& [efficiency, gpus] : {std::pair{0.3, 8}, {0.6, 4}, {0.7, 2}, {1.0, 1}}) {
        CHECK(advisedBy(results, efficiency) == onGpus(gpus));
    }
    const std::string page = toMarkdown(pageOf(results, guidanceOf(results, 0.6)));
    CHECK(says(page, "| **4 GPUs, 64 cores** | **4, direct** | **260** | **65%** | **0.369** | **185** |"));
    CHECK(says(page, "| Many runs | 1 GPU shared by 2 runs, 16 cores | 1 | 60.0 | 120% | 0.200 | 100 |"));
    CHECK(says(page, "direct is 1.44 times as fast as staged, with 2 ranks."));
}

TEST_CASE("the page says safe only after a check of that GROMACS on GPUs") {
    Results results = eightGpus();
    CHECK(guidanceOf(results, 0.6).verdict == Verdict::Pass);
    SECTION("not on CPUs") {
        results.checks.front().onGpus = false;
    }
    SECTION("not of the machine alone") {
        results.checks.front().subject = {"compare"};
    }
    SECTION("not of another release") {
        results.releases.insert("2024.5");
        CHECK(guidanceOf(results, 0.6).headline.ends_with("in GROMACS 2026.0"));
    }
    CHECK(guidanceOf(results, 0.6).verdict == Verdict::Unavailable);
}

TEST_CASE("the page names what a short sweep did not try") {
    Results results = eightGpus();
    tune::Record& record = results.sweeps.front().record;
    const auto page = [&] { return toMarkdown(pageOf(results, guidanceOf(results, 0.6))); };
    record.checks = {{.kind = tune::CheckKind::GromacsPaths, .verdict = Verdict::Pass, .layout = onGpus(4)}};
    CHECK_FALSE(says(page(), "share a GPU were not timed"));
    CHECK_FALSE(says(page(), "did not cover the messages between PP ranks"));

    std::erase_if(record.trials, [](const tune::Trial& trial) { return trial.layout.copies > 1; });
    record.checks.front().layout = onGpus(2);
    CHECK(says(page(), "share a GPU were not timed"));
    CHECK(says(page(), "did not cover the messages between PP ranks"));
}

TEST_CASE("a PASS does not hide a known fault of the release") {
    Results results = eightGpus();
    CHECK(says(toMarkdown(pageOf(results, guidanceOf(results, 0.6))), "| Yes |"));
    results.sweeps.front().record.setup.gromacs.build.version = "2022.5";
    const std::string page = toMarkdown(pageOf(results, guidanceOf(results, 0.6)));
    CHECK(says(page, "| With care |"));
    CHECK(says(page, "wrong PME forces"));
}

TEST_CASE("after a FAIL of the machine or of GROMACS, the scripts stage their messages") {
    for (const char* release : {"", "2026.0"}) {
        Results results = eightGpus();
        results.checks.push_back({{"some check", release}, Verdict::Fail});
        CHECK(guidanceOf(results, 0.6).headline == "Keep direct GPU communication off");
        CHECK(advisedBy(results, 0.6) == onGpus(2, TransportKind::Staged));
        CHECK(says(jobScript(results.sweeps.front().record.setup, advisedBy(results, 0.6)),
                   "\nexport GMX_DISABLE_DIRECT_GPU_COMM=1\n"));
    }
}

TEST_CASE("a job script has none of the engineer's paths or accounts") {
    tune::Setup setup = eightGpus().sweeps.front().record.setup;
    setup.allocation.launcher = {"/opt/secret/srun", "--account=secret", "--mpi=pmix"};
    setup.allocation.mpsWrapper = setup.gromacs.path = setup.input.tpr = "/home/secret";
    setup.gromacs.arguments = {"exec", "secret.sif", "gmx_mpi"};
    setup.gromacs.build.usesMpi = true;
    const std::string script = jobScript(setup, {.gpus = 2,
                                                 .cores = 32,
                                                 .ranks = 4,
                                                 .npme = 1,
                                                 .threads = false,
                                                 .transport = TransportKind::Direct});
    CHECK_FALSE(says(script, "secret"));
    for (const char* part : {"\nsrun --mpi=pmix ", " gmx_mpi mdrun", "nvidia-cuda-mps-control -d",
                             "--ntasks-per-node=4\n", "OMP_NUM_THREADS=8\n"}) {
        CHECK(says(script, part));
    }
}

TEST_CASE("a change of speed counts only beyond the noise") {
    const auto verdictOf = [](const std::vector<double>& before, const std::vector<double>& after) {
        return changesSince({.timings = {{{"run"}, before}}}, {.timings = {{{"run"}, after}}}, 0.05)
            .verdict();
    };
    CHECK(verdictOf({100, 100}, {96, 96}) == Verdict::Pass);
    CHECK(verdictOf({100, 100}, {93, 93}) == Verdict::Fail);
    CHECK(verdictOf({100}, {93}) == Verdict::Pass);
    CHECK(verdictOf({100}, {88}) == Verdict::Fail);
    CHECK(verdictOf({85, 100, 115}, {88, 88}) == Verdict::Pass);
    CHECK(verdictOf({100}, {200}) == Verdict::Pass);
    CHECK(verdictOf({100}, {}) == Verdict::Fail);
    CHECK(changesSince({.timings = {{{"one"}, {100}}}}, {.timings = {{{"other"}, {1}}}}, 0.05).verdict() ==
          Verdict::Unavailable);
}

TEST_CASE("a PASS is lost unless the same check passes again, on GPUs") {
    const Results before = eightGpus();
    Results now = before;
    CHECK(changesSince(before, now, 0.05).verdict() == Verdict::Pass);
    SECTION("no verdict") {
        now.checks.front().verdict = Verdict::Unavailable;
    }
    SECTION("no GPU") {
        now.checks.front().onGpus = false;
    }
    SECTION("not run") {
        now.checks.clear();
    }
    CHECK(changesSince(before, now, 0.05).changes.back().kind == Change::Kind::LostPass);
}

}  // namespace lockstep::publish
