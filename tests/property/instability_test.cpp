// A system that explodes must stop all ranks with one message, wherever its atoms are.
#include <fmt/format.h>
#include <omp.h>

#include <catch2/catch_test_macros.hpp>

#include "app/setup/planning.hpp"
#include "app/step/simulation.hpp"
#include "app/systems/builtin.hpp"
#include "comm/ranks/idle.hpp"
#include "tests/comm/harness.hpp"

namespace lockstep::test {
namespace {

void expectFailure(const System& system, Side side, const Communicator& world, std::string_view cause,
                   std::optional<int> searchInterval = {}) {
    const RunPlan plan =
        planRun(system, {.length = {.steps = 10}, .numerics = {.searchInterval = searchInterval}},
                {.ranks = world.size(), .whyNoGpu = side == Side::Device ? "" : "the test is of the host"});
    const std::string wanted =
        fmt::format("step 0: {}. The system is unstable: minimise it, or shorten the time step.", cause);
    for (const TransportKind transport : {TransportKind::Staged, TransportKind::Peer}) {
        std::string message;
        try {
            simulate(system, plan, world, {TransportSpec{transport}}, {[](const StepReport& /*report*/) {}});
        } catch (const CollectiveError& error) {
            message = error.code() == ExitCode::RunFailed ? error.what() : "another exit code";
        }
        expect(message == wanted, fmt::format("'{}', not '{}'", wanted, message));
    }
}

void checkExplosions(Side side) {
    skipWithout(side);
    onEveryRank([&](Communicator& world) {
        omp_set_num_threads(1);
        System clash = buildSystem("argon", 2000, 1);
        System bullet = clash;
        clash.positions[1500] = clash.positions[1499] + Double3{0.02, 0, 0};
        expectFailure(clash, side, world,
                      "the force on atom 1500 is beyond the range of the sums, or not a number");
        bullet.velocities[699].x = 1e5;
        expectFailure(bullet, side, world, "atom 700 crossed much of the box in one step");
        // A lone GPU that searches at every step sorts its atoms anew before the host sees the fault.
        whileOthersSleep(world, [&](const Communicator& alone) {
            expectFailure(bullet, side, alone, "atom 700 crossed much of the box in one step", 1);
        });
    });
}

TEST_CASE("An explosion names its atom and step on all ranks", "[host]") {
    checkExplosions(Side::Host);
}

TEST_CASE("An explosion on a GPU names its atom and step on all ranks", "[device]") {
    checkExplosions(Side::Device);
}

}  // namespace
}  // namespace lockstep::test
