// Runs that are drawn at random must have the bits of one rank. PROPERTY_SEED is the seed of the first, and
// PROPERTY_CASES their number.
#include <fmt/format.h>
#include <omp.h>

#include <catch2/catch_test_macros.hpp>
#include <cstdlib>
#include <random>

#include "app/compare/hooks/jitter.hpp"
#include "app/setup/planning.hpp"
#include "app/step/simulation.hpp"
#include "app/systems/builtin.hpp"
#include "comm/ranks/idle.hpp"
#include "tests/comm/harness.hpp"

namespace lockstep::test {
namespace {

constexpr double kCutoff = 0.7;

/// Random numbers that are the same with every standard library, which its distributions are not.
class Dice {
public:
    explicit Dice(int seed) : engine_(seed) {}

    int from(int least, int most) { return least + static_cast<int>(engine_() % (most - least + 1)); }
    double between(double least, double most) { return least + (most - least) * from(0, 1000) / 1000; }
    bool flip() { return from(0, 1) == 1; }

private:
    std::mt19937 engine_;
};

struct Case {
    System system;
    RunPlan plan;
    TransportKind transport = TransportKind::Staged;
    double delayMicroseconds = 0;
};

int setting(const char* variable, int otherwise) {
    const char* value = std::getenv(variable);
    return value != nullptr ? std::stoi(value) : otherwise;
}

void dilute(System& system, double factor) {
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int firstAtom) {
        const Double3 shift = system.positions[firstAtom] * (factor - 1);
        for (Double3& position : std::span(system.positions).subspan(firstAtom, molecule.atoms.size())) {
            position = position + shift;
        }
    });
    system.box = system.box.scaled({factor, factor, factor});
}

/// Adds vacuum along some axes, which leaves domains empty. The box is skewed only across a vacuum, so
/// that no atoms clash.
void reshape(Triangle<double>& box, Dice& dice) {
    const auto widen = [&](double& edge) {
        const bool widens = dice.flip();
        edge += widens ? dice.between(0.8, 3) : 0;
        return widens;
    };
    widen(box.xx);
    if (widen(box.yy) && dice.flip()) {
        box.yx = dice.between(-0.5, 0.5) * box.xx;
    }
    if (widen(box.zz) && dice.flip()) {
        box.zx = dice.between(-0.5, 0.5) * box.xx;
        box.zy = dice.between(-0.5, 0.5) * box.yy;
    }
}

void fixLists(System& system, int searchInterval) {
    system.interactions.cutoff = kCutoff;
    system.list = {.driftTolerance = -1, .radius = kCutoff + 0.1, .lifetime = searchInterval};
    system.dynamics.intervals.momentumRemoval = system.dynamics.intervals.thermostat = 0;
}

System drawSystem(Dice& dice) {
    const std::string_view name = std::array{"argon", "water", "polymer", "polymer"}.at(dice.from(0, 3));
    const int atoms = dice.from(700, 1300);
    System system = buildSystem(name, atoms, dice.from(1, 1000));
    dilute(system, name == "polymer" ? 1 : dice.between(1, 1.4));  // Chains would run into the solvent.
    reshape(system.box.vectors, dice);
    system.interactions.cutoff = kCutoff;
    system.list.radius = kCutoff;
    if (system.interactions.usesMesh) {
        const auto points = [&](double edge) { return static_cast<int>(edge / 0.17) + dice.from(0, 3); };
        const Triangle<double>& box = system.box.vectors;
        system.interactions.meshSize = {points(box.xx), points(box.yy), points(box.zz)};
    }
    system.dynamics.steps = dice.from(12, 24);
    system.dynamics.intervals = {.energy = dice.from(3, 12), .thermostat = 4, .momentumRemoval = 8};
    if (dice.flip()) {  // Everything flies through the domains.
        constexpr double kTopSpeed = 40;
        fixLists(system, dice.from(2, 6));
        const Double3 wind{dice.between(-1, 1), dice.between(-1, 1), dice.between(-1, 1)};
        for (Double3& velocity : system.velocities) {
            velocity = velocity + wind * kTopSpeed;
        }
    }
    return system;
}

Int3 drawGrid(Dice& dice, int ranks) {
    std::array edges{1, 1, 1};
    for (int factor = 2; ranks > 1; ++factor) {
        for (; ranks % factor == 0; ranks /= factor) {
            edges.at(dice.from(0, 2)) *= factor;
        }
    }
    return {edges[0], edges[1], edges[2]};
}

Resources resourcesOn(Side side, int ranks) {
    return {.ranks = ranks, .whyNoGpu = side == Side::Device ? "" : "the test is of the host"};
}

/// Draws again for as long as the program refuses the layout.
Case drawCase(Dice& dice, const Communicator& world, Side side) {
    using enum TransportKind;
    for (int attempt = 1;; ++attempt) {
        RunRequest request{.layout = {.pmeRanks = dice.from(0, world.size() / 2)}};
        Case drawn{drawSystem(dice)};
        request.layout.pmeRanks = drawn.system.interactions.usesMesh ? request.layout.pmeRanks : 0;
        request.layout.grid = drawGrid(dice, world.size() - request.layout.pmeRanks);
        request.layout.balances = dice.flip();
        request.overlap = dice.flip();
        if (drawn.system.list.driftTolerance > 0) {
            request.numerics.searchInterval = dice.from(5, 12);
        }
        drawn.transport = std::array{Staged, Direct, Peer, Rma}.at(dice.from(0, ranksAreThreads() ? 2 : 3));
        drawn.delayMicroseconds = dice.flip() ? dice.from(1, 500) : 0;
        try {
            drawn.plan = planRun(drawn.system, request, resourcesOn(side, world.size()));
            return drawn;
        } catch (const Error& error) {
            if (error.code() != ExitCode::BadInput || attempt == 20) {
                throw;
            }
        }
    }
}

std::string describe(const Case& drawn) {
    const Double3 heights = drawn.system.box.heights();
    const Int3 grid = drawn.plan.ranks.grid;
    return fmt::format(
        "{} atoms in a {} box of {:.1f} x {:.1f} x {:.1f} nm, -dd {} {} {} -npme {} -dlb {} -comm {}, delays "
        "of {} us",
        drawn.system.atoms(), drawn.system.box.isRectangular() ? "rectangular" : "triclinic", heights.x,
        heights.y, heights.z, grid.x, grid.y, grid.z, drawn.plan.ranks.pmeRanks,
        drawn.plan.balances == true ? "yes" : "no", nameOf(drawn.transport), drawn.delayMicroseconds);
}

bool endAlike(const RunResult& a, const RunResult& b) {
    return a.finalState.hash() == b.finalState.hash() && a.finalState.forces == b.finalState.forces &&
           a.lastEnergies.terms == b.lastEnergies.terms;
}

void ignore(const StepReport& /*report*/) {}

void expectBitsOfOneRank(const Case& drawn, const Communicator& world, const std::string& label) {
    const RunPlan& plan = drawn.plan;
    LinkTransports links = LinkTransports::allOver(drawn.transport, plan);
    compare::Jitter jitter(drawn.delayMicroseconds);
    if (drawn.delayMicroseconds > 0) {
        links.hooks.push_back(&jitter);
    }
    if (world.rank() == 0) {
        fmt::print(stderr, "{}: {}\n", label, describe(drawn));  // First, in case the run never returns.
    }
    const RunResult divided = simulate(drawn.system, plan, world, links, {ignore});
    RunPlan undivided = plan;
    undivided.ranks = {};
    whileOthersSleep(world, [&](const Communicator& alone) {
        const RunResult whole = simulate(drawn.system, undivided, alone, {}, {ignore});
        expect(endAlike(divided, whole) && divided.listEntries == whole.listEntries,
               fmt::format("the bits of one rank for {}", label));
    });
}

void checkDrawnRuns(Side side) {
    skipWithout(side);
    onEveryRank([&](Communicator& world) {
        omp_set_num_threads(1);
        world.setTimeout(200);
        const int first = setting("PROPERTY_SEED", 100 * world.size());
        for (int seed = first; seed < first + setting("PROPERTY_CASES", 8); ++seed) {
            Dice dice(seed);
            expectBitsOfOneRank(drawCase(dice, world, side), world, fmt::format("seed {}", seed));
        }
    });
}

/// A thin gas that falls towards one point, off the centre, until it is nearly a liquid.
System implodingGas() {
    constexpr double kDilution = 3;
    System system = buildSystem("argon", 1000, 1);
    dilute(system, kDilution);
    fixLists(system, 4);
    system.dynamics.steps = 40;
    const Double3 focus = system.box.heights() * 0.2;
    const double rate = (1 - 1.1 / kDilution) / (40 * system.dynamics.timeStep);
    for (int atom = 0; atom < system.atoms(); ++atom) {
        system.velocities[atom] = (focus - system.positions[atom]) * rate;
    }
    return system;
}

/// Pair lists that have been reallocated many times must give the same bits as newly built ones.
void expectBitsOfFreshLists(const System& system, Side side, const Communicator& alone) {
    RunPlan plan = planRun(system, {}, resourcesOn(side, 1));
    plan.schedule.saveStep = system.dynamics.steps - system.list.lifetime;
    SavedState saved;
    const auto keep = [&](const StepReport& report) {
        saved = report.saved != nullptr ? *report.saved : saved;
    };
    const RunResult grown = simulate(system, plan, alone, {}, {keep});
    const RunResult fresh = simulate(system, planRun(system, {}, resourcesOn(side, 1), &saved), alone, {},
                                     {.observe = ignore, .resumeFrom = &saved});
    expect(endAlike(grown, fresh), "the bits of fresh lists");
    const RunResult start = simulate(system, planRun(system, {.length = {.steps = 0}}, resourcesOn(side, 1)),
                                     alone, {}, {ignore});
    expect(fresh.listEntries > 10 * start.listEntries, "the lists to have grown");
}

void checkGrowth(Side side) {
    using enum TransportKind;
    skipWithout(side);
    onEveryRank([&](Communicator& world) {
        omp_set_num_threads(1);
        world.setTimeout(200);
        Case gas{implodingGas()};
        gas.plan = planRun(gas.system, {.layout = {.balances = false}}, resourcesOn(side, world.size()));
        for (const TransportKind transport : {Staged, Peer, ranksAreThreads() ? Direct : Rma}) {
            gas.transport = transport;
            expectBitsOfOneRank(gas, world, "the implosion");
        }
        whileOthersSleep(world,
                         [&](const Communicator& alone) { expectBitsOfFreshLists(gas.system, side, alone); });
    });
}

TEST_CASE("Drawn runs have the bits of one rank", "[host]") {
    checkDrawnRuns(Side::Host);
}

TEST_CASE("Drawn runs on a GPU have the bits of one rank", "[device]") {
    checkDrawnRuns(Side::Device);
}

TEST_CASE("Lists and buffers grow and keep the bits", "[host]") {
    checkGrowth(Side::Host);
}

TEST_CASE("Lists and buffers on a GPU grow and keep the bits", "[device]") {
    checkGrowth(Side::Device);
}

}  // namespace
}  // namespace lockstep::test
