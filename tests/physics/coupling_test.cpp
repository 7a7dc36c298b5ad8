#include <atomic>
#include <catch2/generators/catch_generators.hpp>
#include <catch2/matchers/catch_matchers_string.hpp>
#include <fstream>
#include <map>
#include <nlohmann/json.hpp>

#include "app/systems/builtin.hpp"
#include "kernels/core/error.hpp"
#include "kernels/core/units.hpp"
#include "kernels/device/call_counts.hpp"
#include "kernels/pairlist/rows.hpp"
#include "tests/input/fixtures.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/physics/series.hpp"

namespace lockstep::test {
namespace {

/// Atoms that never meet, under stochastic rescaling of both velocities and box, at their own pressure.
System idealGas() {
    System system = buildSystem("argon", 108, 1);
    system.topology.lennardJonesTable = {LennardJones{}};
    system.interactions.cutoff = 0.2;
    system.list = {.driftTolerance = -1, .radius = 0.2, .lifetime = 100};
    Dynamics& dynamics = system.dynamics;
    dynamics.intervals = {.energy = 1, .thermostat = 1, .barostat = 1};
    dynamics.couplingGroups = {{3.0 * system.atoms(), 300, dynamics.timeStep}};
    const double pressure = system.atoms() * kBoltzmann * 300 * kBarPerPressureUnit / system.box.volume();
    dynamics.barostat = {.time = 20 * dynamics.timeStep,
                         .pressure = Double3{1, 1, 1} * pressure,
                         .compressibility = Double3{1, 1, 1} * (1 / pressure),
                         .temperature = 300};
    return system;
}

TEST_ON_BOTH_SIDES("Graphs and lists follow a box that shrinks below twice the list's radius", "[coupling]") {
    constexpr int kSearchInterval = 13;
    System system = buildSystem("water", 1500, 1);
    const Grouping grouping = groupAtoms(system.topology);
    system.list = {.driftTolerance = -1,
                   .radius = system.box.smallestHeight() / 2 - grouping.reach - 0.005,
                   .lifetime = kSearchInterval};
    system.dynamics.steps = 300;
    system.dynamics.intervals.barostat = 20;
    system.dynamics.intervals.positions = 100;
    system.dynamics.barostat = {.kind = BarostatKind::Berendsen,
                                .pressure = {3000, 3000, 3000},
                                .compressibility = {4.5e-5, 4.5e-5, 4.5e-5}};
    const History replayed = run(system, side, kSearchInterval);
    REQUIRE(pbcModeFor(replayed.lists, replayed.frames[0].box, grouping) == PbcMode::Rectangular);
    REQUIRE(pbcModeFor(replayed.lists, replayed.frames[2].box, grouping) == PbcMode::PerPair);
    // Steps with a staged message are never captured in a graph.
    const History launched = runDivided(system, side, kSearchInterval, {{1, 1, 1}, 1}, TransportKind::Staged);
    CHECK(replayed.frames.back().hash() == launched.frames.back().hash());
}

TEST_ON_BOTH_SIDES("Couplings without noise follow GROMACS step by step", "[coupling]") {
    const std::map<std::string, double> tolerances{
        {"Potential", 0.5}, {"Conserved En.", 0.5}, {"Pressure (bar)", 5}, {"Pres-XZ", 5},
        {"Pres-ZZ", 5},     {"Volume", 2e-5},       {"Box-Z", 4e-6},       {"T-POL", 0.05}};
    const auto courses = nlohmann::json::parse(std::ifstream(fixture("coupled").replace_extension(".json")));
    REQUIRE(courses.size() == 5);
    for (const auto& [name, course] : courses.items()) {
        const History history = run(loadFixture(name), side);
        for (const auto& [term, tolerance] : tolerances) {
            const std::vector<double> wanted = course.at(term == "Pressure (bar)" ? "Pressure" : term);
            const std::vector<double> found = seriesOf(history, term);
            REQUIRE(found.size() == wanted.size());
            double worst = 0;
            for (std::size_t frame = 0; frame < found.size(); ++frame) {
                worst = std::max(worst, std::abs(found[frame] - wanted[frame]));
            }
            CAPTURE(name, term);
            CHECK(worst < tolerance);
        }
    }
}

/// The volume forgets itself in 20 steps, so 30,000 leave standard errors of 0.4% and 4%.
void checkIdealVolumes(const std::vector<double>& volumes, const System& gas) {
    const double perAtom = gas.box.volume() / gas.atoms();
    CHECK(std::abs(mean(volumes) / ((gas.atoms() + 1) * perAtom) - 1) < 0.015);
    CHECK(std::abs(variance(volumes) / ((gas.atoms() + 1) * square(perAtom)) - 1) < 0.15);
}

TEST_ON_BOTH_SIDES("Cell rescaling gives an ideal gas its mean volume and its variance", "[coupling][long]") {
    System gas = idealGas();
    gas.dynamics.steps = 30'000;
    checkIdealVolumes(seriesOf(run(gas, side), "Volume"), gas);
}

// Atoms that never meet cannot share energy between axes, so the gas is its equation of state here.
TEST_CASE("Either part of semi-isotropic cell rescaling does the same", "[coupling][cpu]") {
    const Double3 freeAxes = GENERATE(Double3{1, 1, 0}, Double3{0, 0, 1});
    System gas = idealGas();
    PressureCoupling& settings = gas.dynamics.barostat;
    settings.isotropy = Isotropy::Semi;
    settings.compressibility = timesEach(settings.compressibility, freeAxes);
    settings.time *= dot(freeAxes, freeAxes) / 3;
    Barostat barostat(gas.dynamics, gas.box, {});
    std::vector<double> volumes;
    for (int step = 0; step < 30'000; ++step) {
        const double pressure =
            settings.pressure.x * gas.box.volume() / volumes.emplace_back(barostat.box().volume());
        barostat.rescale(step, {.pressure = {pressure, pressure, pressure}});
    }
    CAPTURE(freeAxes.z);
    checkIdealVolumes(volumes, gas);
}

/// Counts the steps that queue a barostat, and how often a host waits for its GPU between searches.
struct BarostatCounter final : ChannelHook {
    std::atomic<int> queued = 0;
    std::atomic<std::int64_t> waits = 0;

    void beforeStep(const StepWork& /*work*/) override { gpu::callCounts = {}; }
    void afterStep(const StepWork& work) override {
        queued += work.queuesBarostat ? 1 : 0;
        waits += work.searches ? 0 : gpu::callCounts.waits;
    }
};

TEST_ON_BOTH_SIDES("A moving box keeps its bits when it is divided", "[coupling]") {
    for (const char* name : {"coupled", "coupled-extended-semi"}) {
        System system = loadFixture(name);
        system.dynamics.steps = 45;
        const Snapshot whole = run(system, side, 20).frames.back();
        CHECK(whole.box.volume() != system.box.volume());
        // In the last, two PME ranks have no client, and one PP rank serves all three.
        for (const RankLayout& ranks : {RankLayout{{2, 1, 2}, 1}, {{3, 1, 1}, 0}, {{1, 1, 1}, 3}}) {
            CAPTURE(name, ranks.pmeRanks);
            BarostatCounter counter;
            const History divided =
                runDivided(system, side, 20, ranks, TransportKind::Peer, {.hook = &counter});
            CHECK(divided.frames.back().hash() == whole.hash());
            CHECK(counter.queued > 0);
            CHECK(counter.waits == 0);
        }
    }
}

// A step that logs energies applies the barostat after the host has taken the sums, and any other at
// once.
TEST_ON_BOTH_SIDES("A barostat gives the same bits whether or not the host looks", "[coupling]") {
    using enum BarostatKind;
    const auto [name, kind, interval] =
        GENERATE(table<const char*, BarostatKind, int>({{"polymer-triclinic", ParrinelloRahman, 1},
                                                        {"polymer-triclinic", ParrinelloRahman, 5},
                                                        {"beads", CellRescale, 2},
                                                        {"feature-frozen", Berendsen, 3},
                                                        {"feature-slab", CellRescale, 5},
                                                        {"feature-pull", ParrinelloRahman, 2},
                                                        {"feature-lj-pme", CellRescale, 5}}));
    System system = loadFixture(name);
    system.dynamics.steps = 45;
    system.dynamics.intervals = {.energy = 0, .thermostat = 5, .momentumRemoval = 20, .barostat = interval};
    system.dynamics.barostat = {
        .kind = kind, .time = 4, .compressibility = {4.5e-5, 4.5e-5, 4.5e-5}, .temperature = 300};
    const History unseen = run(system, side, 10);
    system.dynamics.intervals.log = 1;
    const History watched = run(system, side, 10);
    CAPTURE(name, interval);
    CHECK(unseen.energies.size() == 2);
    CHECK(unseen.frames.back().box.volume() != system.box.volume());
    CHECK(unseen.frames.back().hash() == watched.frames.back().hash());
    CHECK(unseen.energies.back().conserved == watched.energies.back().conserved);

    // Energies that are not written wait for the end of their stretch of steps.
    system.dynamics.intervals.log = 0;
    system.dynamics.intervals.energy = 3;
    const History waiting = run(system, side, 10);
    REQUIRE(waiting.energies.size() == 16);
    for (const Energies& energies : waiting.energies) {
        const Energies& wanted = watched.energies.at(energies.step - system.dynamics.firstStep);
        CHECK((energies.terms == wanted.terms && energies.details == wanted.details));
    }
}

TEST_ON_BOTH_SIDES("A skewed box may shrink under twice its list radius, in any layout", "[coupling]") {
    System system = loadFixture("polymer-triclinic");
    system.list = {.driftTolerance = -1, .radius = system.box.smallestHeight() / 2 - 0.002, .lifetime = 10};
    system.dynamics.steps = 60;
    system.dynamics.intervals.barostat = 10;
    system.dynamics.barostat = {.kind = BarostatKind::Berendsen,
                                .pressure = {20000, 20000, 20000},
                                .compressibility = {4.5e-5, 4.5e-5, 4.5e-5}};
    const History whole = run(system, side, 10);
    const System last = atFrame(system, whole.frames.back());
    REQUIRE(last.box.smallestHeight() < 2 * whole.lists.outerRadius);
    const double exact = Reference(last).allPairs().lennardJones;
    CHECK(std::abs(whole.energies.back()["LJ (SR)"] / exact - 1) < 1e-5);
    CHECK(runDivided(system, side, 10, {{2, 1, 2}, 1}, TransportKind::Peer).frames.back().hash() ==
          whole.frames.back().hash());
}

TEST_ON_BOTH_SIDES("Domains give one rank's bits at the longest cut-off of a skewed box", "[coupling]") {
    System system = loadFixture("polymer-triclinic");
    system.interactions.cutoff = 0.99 * system.box.longestCutoff();
    system.dynamics.steps = 12;
    CHECK(runDivided(system, side, 5, {{2, 2, 2}, 1}, TransportKind::Staged).frames.back().hash() ==
          run(system, side, 5).frames.back().hash());
}

TEST_ON_BOTH_SIDES("A box that shrinks under twice the cut-off ends the run", "[coupling]") {
    System system = idealGas();
    system.dynamics.steps = 2000;
    system.interactions.cutoff = system.list.radius = 0.4 * system.box.smallestHeight();
    system.dynamics.barostat.pressure = system.dynamics.barostat.pressure * 4;
    std::string message;
    try {
        run(system, side);
    } catch (const Error& error) {
        message = error.what();
    }
    CHECK_THAT(message, Catch::Matchers::ContainsSubstring("the box has shrunk"));
    // The host now looks only at searches, and still names the same step and box.
    system.dynamics.intervals.energy = 0;
    CHECK_THROWS_WITH(run(system, side), message);
    CHECK_THROWS_WITH(runDivided(system, side, 10, {{2, 1, 1}, 0}, TransportKind::Peer), message);
}

}  // namespace
}  // namespace lockstep::test
