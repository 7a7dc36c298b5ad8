#include "app/systems/builtin.hpp"
#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

void checkOneResult(System system, const std::vector<Tiling>& tilings) {
    constexpr int kSearchInterval = 10;
    system.dynamics.steps = 2 * kSearchInterval + 3;
    system.dynamics.intervals.positions = system.dynamics.intervals.energy = 7;
    const History chosen = runTiled(system, kSearchInterval, {});
    for (const Tiling& tiling : tilings) {
        CAPTURE(tiling.bricks, tiling.sharedBytes, tiling.threads, tiling.laneLength);
        const History other = runTiled(system, kSearchInterval, tiling);
        CHECK(other.frames.back().hash() == chosen.frames.back().hash());
        CHECK(other.listEntries == chosen.listEntries);
        CHECK(other.energies.back()["Potential"] == chosen.energies.back()["Potential"]);
        CHECK(other.energies.back().virial == chosen.energies.back().virial);
    }
}

TEST_CASE("Ranks that share a GPU get tiles for their share of it", "[pairlist][cpu]") {
    constexpr gpu::Capacity kDevice{.multiprocessors = 120, .sharedBytesPerBlock = 200 << 10};
    const auto bricksWith = [&](int ranks) {
        return chooseTiling({.setting = {.hasHalo = true, .ranksOnGpu = ranks}}, kDevice, 3, Region::Interior,
                            4000)
            .bricks;
    };
    CHECK(bricksWith(1) == 120);
    CHECK(bricksWith(6) == 20);
}

TEST_CASE("Every tiling and launch shape gives the same bits", "[tiling][gpu]") {
    gpuOrSkip();
    for (const Sample& sample : everyGeometry()) {
        CAPTURE(sample.name);
        // One brick is too wide or too dense for a tile, and with 8 kB even its rows are.
        checkOneResult(sample.system,
                       {{.bricks = 1, .threads = 512, .laneLength = 16},
                        {.bricks = 3, .sharedBytes = 8 << 10, .threads = 32, .laneLength = 1},
                        {.bricks = 1000, .sharedBytes = 48 << 10, .threads = 96, .laneLength = 5}});
    }
}

TEST_CASE("Every tiling gives the same bits with a far shell", "[tiling][gpu]") {
    gpuOrSkip();
    checkOneResult(tuned(charmmLike()),
                   {{.bricks = 1, .threads = 512, .laneLength = 16},
                    {.bricks = 3, .sharedBytes = 24 << 10, .threads = 32, .laneLength = 1}});
}

TEST_CASE("Tiles give the same bits in a mostly empty box", "[tiling][gpu]") {
    gpuOrSkip();
    System gas = buildSystem("argon", 500, 1);
    constexpr double kSpread = 5;
    gas.box = gas.box.scaled({kSpread, kSpread, 100 * kSpread});
    for (Double3& position : gas.positions) {
        position = position * (position.x < 1.5 ? 1 : kSpread);
    }
    checkOneResult(gas, {{.bricks = 1}, {.bricks = 400}});
}

TEST_CASE("Tiles follow atoms that cross the box many times between two searches", "[tiling][gpu]") {
    gpuOrSkip();
    System system = buildSystem("argon", 500, 1);
    system.dynamics.steps = 99;
    system.dynamics.intervals = {.energy = 99};
    const History resting = run(system, Side::Device, 100);
    const double speed = 3 * system.box.vectors.xx / (100 * system.dynamics.timeStep);
    for (Double3& velocity : system.velocities) {
        velocity.x += speed;
    }
    const double expected = resting.energies.back()["Potential"];
    CHECK(std::abs(run(system, Side::Device, 100).energies.back()["Potential"] - expected) <
          1e-3 * std::abs(expected));
}

}  // namespace
}  // namespace lockstep::test
