#include "app/compare/comparison.hpp"

#include <catch2/matchers/catch_matchers_string.hpp>
#include <set>

#include "app/compare/request.hpp"
#include "app/compare/trials.hpp"
#include "app/gromacs/command_line.hpp"
#include "app/setup/launch.hpp"
#include "app/setup/planning.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::compare {
namespace {

struct Step {
    Snapshot state{.box = Box::rectangular({2, 2, 2}),
                   .positions = std::vector<Position>(5),
                   .velocities = std::vector<Float3>(5),
                   .forces = std::vector(5, Float3{1000, 0, 0})};
    Energies energies{.terms = {{"Coul. recip.", 500}, {"dVcoul/dl", 20}}};

    void addTo(HashTrace& trace, std::int64_t step) const {
        trace.add({{.step = step}, &energies, &state, nullptr});
    }
};

HashTrace correctTrace() {
    HashTrace trace;
    for (const int step : {0, 10, 20}) {
        Step().addTo(trace, step);
    }
    return trace;
}

TEST_CASE("A hash trace differs in one bit") {
    Step other;
    SECTION("of a position") {
        other.state.positions[3].y ^= 1U;
    }
    SECTION("of a velocity") {
        other.state.velocities[3].z = std::nextafter(0.0F, 1.0F);
    }
    SECTION("of a force") {
        other.state.forces[3].x = std::nextafter(1000.0F, 0.0F);
    }
    const HashTrace expected = correctTrace();
    HashTrace trace(0, &expected);
    Step().addTo(trace, 0);
    Step().addTo(trace, 10);
    CHECK(!trace.difference());
    other.addTo(trace, 20);
    REQUIRE(trace.difference());
    CHECK(trace.difference()->after == 10);
    CHECK(trace.difference()->last == 20);
    CHECK(differingAtoms(Step().state, *trace.state())->atom == 4);
}

TEST_CASE("A wrong dV/dlambda differs, although it moves no atom") {
    Step other;
    other.energies.terms[1].second += 1e-7;
    const HashTrace expected = correctTrace();
    HashTrace trace(0, &expected);
    other.addTo(trace, 0);
    REQUIRE(trace.difference());
    CHECK(trace.difference()->isExact());
    CHECK(!trace.state());
    CHECK(differingTerm(Step().energies, *trace.energies()) == "dVcoul/dl");
}

TEST_CASE("A run that fails differs by the next sample") {
    const HashTrace expected = correctTrace();
    HashTrace trace(0, &expected);
    Step().addTo(trace, 0);
    trace.markFailed();
    CHECK(trace.difference()->after == 0);
    CHECK(trace.difference()->last == 10);
}

TEST_CASE("A pass needs two paths, and all that was asked for") {
    const auto over = [](const char* name, TransportKind path) {
        return Comparison::Runs{.name = name, .paths = {{ChannelInfo::Link::Pme, path, 100}}};
    };
    Comparison comparison{
        .runs = {over("staged", TransportKind::Staged), over("direct", TransportKind::Staged)}};
    CHECK(comparison.verdict() == Verdict::Unavailable);
    comparison.runs.push_back(over("peer", TransportKind::Peer));
    CHECK(comparison.verdict() == Verdict::Pass);
    comparison.unavailable.emplace_back("a fourth could not run");
    CHECK(comparison.verdict() == Verdict::Unavailable);
    comparison.runs[1].difference.emplace();
    CHECK(comparison.verdict() == Verdict::Fail);
}

/// Calls `check` on both of two thread ranks, with a job of argon.
void onTwoRanks(std::vector<std::string> flags, const std::function<void(Job&)>& check) {
    flags.insert(flags.begin(),
                 {"-system", "argon", "-atoms", "500", "-ntmpi", "2", "-ntomp", "1", "-quiet"});
    const auto command = [&](const Options& options, const Communicator& world) {
        Job job = prepareJob(options, requestForComparing(options.run), world);
        check(job);
        return ExitCode::Success;
    };
    REQUIRE(runOnRanks(test::optionsFrom(flags), command) == ExitCode::Success);
}

TEST_CASE("An input that is too long to repeat is cut short") {
    std::optional<std::int64_t> lastStep;
    onTwoRanks({"-nb", "cpu"}, [&](Job& job) {
        job.plan.schedule.lastStep = 500'000'000;
        readRequest(job);
        job.world->onRoot([&] { lastStep = job.plan.schedule.lastStep; });
    });
    CHECK(lastStep == 10'000);
}

TEST_CASE("A run that blows up is a difference, not an error") {
    std::optional<Difference> difference;
    onTwoRanks({"-nsteps", "10", "-nb", "cpu"}, [&](Job& job) {
        const TrialRunner runner(job);
        const Outcome correct = runner.run({"one rank"}, nullptr);
        job.input.system.positions[0] = job.input.system.positions[1] + Double3{0.01, 0, 0};
        const Outcome broken = runner.run({"staged", LinkTransports{TransportSpec{}}}, &correct.trace);
        job.world->onRoot([&] { difference = broken.difference; });
    });
    REQUIRE(difference);
    CHECK(difference->steps.last == 0);
    CHECK_THAT(difference->failure, Catch::Matchers::ContainsSubstring("the force on atom"));
}

/// A stretched dimer flies past two atoms that rest, one in each half of a long box.
void makeFlyingDimer(System& system) {
    Topology& topology = system.topology;
    MoleculeType dimer = topology.moleculeTypes.front();
    dimer.atoms.push_back(dimer.atoms.front());
    dimer.exclusions = {{1}, {0}};
    dimer.terms = {{TermKind::Bond, {0, 1}, {0.3, 1e3}}};
    topology.moleculeTypes.push_back(dimer);
    topology.blocks = {{1, 1}, {0, 2}};
    topology.couplingGroups = topology.momentumGroups = {};
    system.box = Box::rectangular({12, 3, 3});
    system.positions = {{1, 1, 1}, {1.4, 1, 1}, {3, 1.7, 1}, {9, 1.7, 1}};
    system.velocities = {{30, 0, 0}, {30, 0, 0}, {}, {}};
    system.dynamics.timeStep = 0.004;
    system.dynamics.intervals.thermostat = system.dynamics.intervals.momentumRemoval = 0;
    system.list = {.driftTolerance = -1, .radius = system.interactions.cutoff + 0.2, .lifetime = 2};
}

TEST_ON_BOTH_SIDES("GROMACS 4858: domains lose their last bonded term, again and again,", "[faults]") {
    const std::string where = side == Side::Device ? "gpu" : "cpu";
    for (const std::string& bonded : std::set<std::string>{"cpu", where}) {
        std::optional<Outcome> divided;
        onTwoRanks(
            {"-nsteps", "300", "-dd", "2", "1", "1", "-dlb", "no", "-nb", where, "-bonded", bonded},
            [&](Job& job) {
                makeFlyingDimer(job.input.system);
                job.plan = planRun(job.input.system, requestForComparing(job.options.run), {.ranks = 2});
                const TrialRunner runner(job);
                const Outcome alone = runner.run({"one rank"}, nullptr);
                const Outcome outcome = runner.run({"staged", LinkTransports{TransportSpec{}}}, &alone.trace);
                job.world->onRoot([&] { divided = outcome; });
            });
        REQUIRE(!divided->difference);
        CHECK(divided->result->lastEnergies["Bond"] > 0);
    }
}

TEST_CASE("GROMACS gets a placement that it accepts") {
    const Placement onGpu{Side::Device, Side::Device, Side::Device, Side::Device};
    const RankLayout ranks{{2, 1, 1}, 0};
    const GromacsRun run{.build = {.version = "2026.3"},
                         .tpr = "a b.tpr",
                         .ranks = ranks,
                         .placement = placementForGromacs(onGpu, Input{}, ranks),
                         .ranksAreThreads = false,
                         .staged = true};
    CHECK(run.commandLine() ==
          "GMX_DISABLE_DIRECT_GPU_COMM=1 mpirun -np 2 gmx_mpi mdrun -s 'a b.tpr' -ntomp 1 -npme 0 -dd 2 1 1 "
          "-nb gpu -pme cpu -bonded gpu -update gpu");
}

}  // namespace
}  // namespace lockstep::compare
