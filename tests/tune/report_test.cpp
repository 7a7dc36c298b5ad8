#include <catch2/catch_test_macros.hpp>

#include "app/tune/report.hpp"
#include "tests/tune/mock_machine.hpp"

namespace lockstep::tune {
namespace {

const Layout kOne{.gpus = 1, .cores = 16};

Layout divided(int gpus, TransportKind transport, int npme = 1) {
    return {.gpus = gpus, .cores = 16 * gpus, .ranks = gpus, .npme = npme, .transport = transport};
}

std::string statusOf(const MockMachine& node, const Layout& layout) {
    return nameOf(entryOf(rank(node.record, Program::Lockstep), layout)->status);
}

bool holds(const std::string& text, const char* part) {
    return text.find(part) != std::string::npos;
}

}  // namespace

TEST_CASE("a difference within the noise is a tie, which the simpler layout wins") {
    MockMachine node(8, 1);
    node.add(kOne, {100, 95, 104});
    node.add(divided(2, TransportKind::Peer), {106, 101, 111});
    node.add(divided(4, TransportKind::Peer), {60, 61, 62});
    const Assessment result = assess(node.record);
    CHECK(result.lockstep[0].layout == kOne);
    CHECK(result.lockstep[0].speed == 100);
    CHECK(result.lockstep[0].spread == 0.09);
    CHECK(result.lockstep[1].place == 1);
    CHECK(result.lockstep[1].efficiency == 0.53);
    CHECK(result.lockstep[2].place == 3);
    CHECK(adviceFor(result, Program::Lockstep, "speed").entry.layout == kOne);

    MockMachine steady(8, 1);
    steady.add(kOne, {100, 100.5});
    steady.add(divided(2, TransportKind::Peer), {106, 106.5});
    CHECK(assess(steady.record).headline == "Use 2 GPUs for speed");
}

TEST_CASE("transports that tie keep their order of preference") {
    const std::vector<std::optional<TransportKind>> order{TransportKind::Direct, TransportKind::Peer,
                                                          std::nullopt,          TransportKind::Staged,
                                                          TransportKind::Rma,    TransportKind::Nvshmem};
    for (std::size_t index = 1; index < order.size(); ++index) {
        CHECK(
            isSimpler({.ranks = 2, .transport = order[index - 1]}, {.ranks = 2, .transport = order[index]}));
    }
}

TEST_CASE("a layout is verified before it is ranked") {
    MockMachine node(8, 1);
    const Layout suspect = divided(8, TransportKind::Direct);
    SECTION("against nothing") {
        node.add(suspect, {900});
        CHECK(statusOf(node, suspect) == "unverified");
        CHECK(assess(node.record).verdict == Verdict::Unavailable);
    }
    node.add(kOne, {100});
    SECTION("by its bits, in every repeat") {
        node.add(suspect, {900, 900, 900});
        node.record.trials[2].hashes = {"other"};
        const Assessment result = assess(node.record);
        CHECK(statusOf(node, suspect) == "wrong");
        CHECK(result.verdict == Verdict::Fail);
        CHECK(holds(htmlReport({{node.record, result}}), "<tr class=\"wrong\">"));
        CHECK(adviceFor(result, Program::Lockstep, "speed").entry.layout == kOne);
    }
    SECTION("by its energies, where the placement differs") {
        Layout moved = kOne;
        moved.placement.bonded = Side::Host;
        node.add(moved, {110});
        node.record.trials.back().energies["Potential"] *= 1 + 1e-6;
        CHECK(statusOf(node, moved) == "ranked");
        node.record.trials.back().energies["Potential"] *= 1 + 1e-3;
        CHECK(statusOf(node, moved) == "wrong");
    }
    SECTION("against one rank too, where the mesh is divided") {
        node.add(divided(8, TransportKind::Peer, 2), {800});
        CHECK(statusOf(node, divided(8, TransportKind::Peer, 2)) == "ranked");
        node.record.trials.back().hashes = {"other"};
        CHECK(statusOf(node, divided(8, TransportKind::Peer, 2)) == "wrong");
    }
}

TEST_CASE("advice for GROMACS follows its own timings where there are some") {
    MockMachine node(8, 1);
    node.add(kOne, {100});
    node.add(divided(2, TransportKind::Peer), {150});
    node.add(divided(2, TransportKind::Peer, 0), {170});
    const Recommendation untimed = adviceFor(assess(node.record), Program::Gromacs, "speed");
    CHECK(untimed.timed == Program::Lockstep);
    CHECK(untimed.entry.layout.npme == 1);

    node.addGromacs();
    node.add(kOne, {60}, Program::Gromacs);
    node.add(divided(2, TransportKind::Direct), {40}, Program::Gromacs);
    const Assessment result = assess(node.record);
    CHECK(adviceFor(result, Program::Gromacs, "speed").entry.layout == kOne);
    CHECK(adviceFor(result, Program::Lockstep, "speed").entry.layout.gpus == 2);
    CHECK(result.agreement.pairs == 1);
    CHECK(result.agreement.reversed == 1);
    CHECK(holds(terminalReport({{node.record, result}}),
                "cannot run: -pme gpu on several ranks needs a PME rank"));
}

TEST_CASE("the lines to paste are GROMACS's") {
    MockMachine node(8, 1);
    node.record.setup.gromacs.build.version = "2026.0";
    const Setup& setup = node.record.setup;
    Layout layout = divided(4, TransportKind::Staged);
    layout.placement.bonded.reset();
    const std::string mdrun =
        "GMX_DISABLE_DIRECT_GPU_COMM=1 gmx mdrun -s in.tpr -ntmpi 4 -ntomp 16 -npme 1 -nb gpu -pme gpu "
        "-pin inherit -nstlist 200";
    CHECK(jobLines(setup, Program::Gromacs, layout).sbatch ==
          "sbatch --nodes=1 --ntasks-per-node=1 --cpus-per-task=64 --threads-per-core=1 --gpus-per-node=4 "
          "--wrap '" +
              mdrun + "'");
    layout.threads = false;
    layout.transport = TransportKind::Peer;
    CHECK(jobLines(setup, Program::Gromacs, layout).mdrun ==
          "srun --mpi=pmi2 --nodes=1 --ntasks-per-node=4 --cpus-per-task=16 --threads-per-core=1 "
          "--distribution=block:block -n 4 gmx_mpi mdrun "
          "-s in.tpr -ntomp 16 -npme 1 -nb gpu -pme gpu -pin off -nstlist 200");
    CHECK(jobLines(setup, Program::Gromacs, {.gpus = 1, .cores = 16, .copies = 2}).mdrun ==
          "seq -f run%g 2 | scripts/slurm/with-mps xargs -n 1 -P 2 env GMX_CUDA_GRAPH=1 gmx mdrun "
          "-ntmpi 1 "
          "-ntomp 8 -nb gpu -pme gpu -bonded gpu -pin off -nstlist 200 -deffnm");
}

TEST_CASE("the lines to paste suit the launcher and the release") {
    MockMachine node(8, 1);
    Setup& setup = node.record.setup;
    const Layout shared{.nodes = 2,
                        .gpus = 16,
                        .cores = 256,
                        .ranks = 32,
                        .npme = 1,
                        .threads = false,
                        .transport = TransportKind::Direct};
    CHECK(holds(jobLines(setup, Program::Gromacs, shared).mdrun, "-n 32 scripts/slurm/with-mps gmx_mpi"));

    Layout layout = divided(2, TransportKind::Direct);
    layout.threads = false;
    setup.gromacs.build.version = "2026.0";
    setup.allocation.launcher = {"mpirun"};
    setup.allocation.mpi = "Open MPI v5.0.5";
    CHECK(jobLines(setup, Program::Gromacs, layout).mdrun.starts_with("mpirun --bind-to none -n 2 gmx_mpi"));
    setup.allocation.launcher = {"mpirun", "--bind-to", "numa"};
    setup.gromacs.build.version = "2024.5";
    CHECK(jobLines(setup, Program::Gromacs, layout)
              .mdrun.starts_with("GMX_ENABLE_DIRECT_GPU_COMM=1 mpirun --bind-to numa -n 2 "));
}

TEST_CASE("throughput counts the GPUs whose cores a layout takes") {
    MockMachine node(8, 1);
    node.add(kOne, {100});
    node.add({.gpus = 1, .cores = 128}, {120});
    const Assessment result = assess(node.record);
    CHECK(adviceFor(result, Program::Lockstep, "speed").entry.layout.cores == 128);
    CHECK(adviceFor(result, Program::Lockstep, "throughput").entry.layout == kOne);
}

TEST_CASE("the advice says where GROMACS failed or fell back to staging") {
    MockMachine node(8, 1);
    node.addGromacs();
    node.add(kOne, {100});
    node.add(kOne, {60}, Program::Gromacs);
    SECTION("a layout in which it failed") {
        node.record.trials.back().outcome = Outcome::Failed;
        const Assessment result = assess(node.record);
        CHECK_THROWS(adviceFor(result, Program::Gromacs, "speed"));
        CHECK(holds(result.conclusions.back(), "GROMACS failed or hung in 1 layout"));
    }
    SECTION("a direct path that it did not take") {
        node.add(divided(2, TransportKind::Staged), {80}, Program::Gromacs);
        node.add(divided(2, TransportKind::Direct), {80}, Program::Gromacs);
        node.record.trials.back().fellBackToStaged = true;
        CHECK(holds(assess(node.record).conclusions.back(), "GROMACS staged its messages"));
    }
}

TEST_CASE("the page draws every check, and notes one that is missing") {
    MockMachine node(8, 1'000'000);
    node.addGromacs();
    node.run(600);
    node.record.checks = {{CheckKind::Divergence,
                           Verdict::Pass,
                           {},
                           {{"same", {{0, 0}, {1, 0}}}, {"other", {{0, 0}, {1, 1e-4}}}}},
                          {CheckKind::Links, std::nullopt, {"<b>no doctor"}}};
    const std::string page = htmlReport({{node.record, assess(node.record)}});
    for (const char* title :
         {"ns/day against GPUs", "Microseconds a step", "RMS distance, nm against Time, ps"}) {
        CHECK(holds(page, ("aria-label=\"" + std::string(title)).c_str()));
    }
    CHECK(holds(page, "Not measured: &#60;b&#62;no doctor"));
    CHECK(holds(page, "Not measured: no time was left"));
    CHECK(assess(node.record).verdict == Verdict::Pass);
    for (CheckResult& check : node.record.checks) {
        check.verdict = Verdict::Fail;
        CHECK(assess(node.record).verdict == Verdict::Fail);
        check.verdict = Verdict::Pass;
    }
    CHECK(adviceFor(assess(node.record), Program::Gromacs, "speed").entry.layout.isDirect());
    node.record.checks.push_back({CheckKind::GromacsPaths, Verdict::Fail});
    CHECK(assess(node.record).verdict == Verdict::Fail);
    CHECK_FALSE(adviceFor(assess(node.record), Program::Gromacs, "speed").entry.layout.isDirect());
    CHECK_FALSE(holds(page, "nan\""));
    CHECK_FALSE(holds(page, "inf\""));
}

}  // namespace lockstep::tune
