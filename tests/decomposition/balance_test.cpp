// Load balancing in whole runs over thread ranks.
#include <omp.h>

#include <algorithm>

#include "app/step/simulation.hpp"
#include "app/systems/builtin.hpp"
#include "comm/ranks/launch.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

/// A block of argon in a corner of a skewed box that is otherwise empty. It drifts at `speed` nm/ps.
System driftingBlock(double speed) {
    System system = buildSystem("argon", 2000, 1);
    const double edge = system.box.vectors.xx;
    system.box = {{2 * edge, 0.5 * edge, 2 * edge, -0.5 * edge, 0.5 * edge, 3 * edge}};
    system.dynamics.steps = 40;
    system.dynamics.intervals.momentumRemoval = system.dynamics.intervals.thermostat = 0;
    system.list = {.driftTolerance = -1, .radius = system.interactions.cutoff + 0.1, .lifetime = 5};
    for (Double3& velocity : system.velocities) {
        velocity += Double3{-speed, 0, speed};
    }
    return system;
}

RunResult runOn(const System& system, Side side, Int3 grid, const std::string& balancing) {
    RunPlan plan = planFor(system, {"-dlb", balancing}, side == Side::Device);
    plan.ranks = {grid};
    RunResult first;
    const auto command = [&](const Communicator& world) {
        omp_set_num_threads(1);
        const LinkTransports transports = LinkTransports::allOver(TransportKind::Peer, plan);
        RunResult result = simulate(system, plan, world, transports, {[](const StepReport& /*report*/) {}});
        if (world.rank() == 0) {
            first = std::move(result);
        }
        return ExitCode::Success;
    };
    REQUIRE(runOnRanks(plan.ranks.ranks(), command, [](const Error& /*error*/) {}) == ExitCode::Success);
    return first;
}

/// The busiest rank's pair work over the mean.
double peakLoad(const RunResult& result) {
    std::int64_t total = 0;
    for (const DomainSummary& share : result.domains) {
        total += share.pairWork;
    }
    const std::int64_t most = std::ranges::max(result.domains, {}, &DomainSummary::pairWork).pairWork;
    return static_cast<double>(most * std::ssize(result.domains)) / static_cast<double>(total);
}

TEST_ON_BOTH_SIDES("boundaries follow the work, and change no bit", "[domains]") {
    const System system = driftingBlock(2);
    const RunResult whole = runOn(system, side, {1, 1, 1}, "auto");
    for (const Int3 grid : {Int3{1, 1, 4}, Int3{2, 3, 2}}) {
        CAPTURE(product(grid));
        const RunResult equal = runOn(system, side, grid, "no");
        const RunResult balanced = runOn(system, side, grid, "auto");
        CHECK(peakLoad(equal) > 2);
        CHECK(peakLoad(balanced) < 1.15);
        CHECK(equal.finalState.hash() == whole.finalState.hash());
        CHECK(balanced.finalState.hash() == whole.finalState.hash());
        CHECK(balanced.listEntries == whole.listEntries);
    }
}

TEST_ON_BOTH_SIDES("a run with one search is balanced too", "[domains]") {
    System system = driftingBlock(0);
    system.dynamics.steps = 2;
    const RunResult result = runOn(system, side, {2, 2, 2}, "auto");
    CHECK(result.domains.front().load.first > 1);
    CHECK(peakLoad(result) < 1.15);
    for (int rank = 0; rank < 8; ++rank) {
        const Ticks corner = result.domains[rank].domain.last;
        CHECK(ownerOf(result.domains, {corner.x, corner.y, corner.z}) == rank);
    }
}

}  // namespace
}  // namespace lockstep::test
