#include "tests/physics/invariants.hpp"

#include <cmath>
#include <random>

namespace lockstep::test {

void checkGradient(const System& system, Side side, const std::vector<int>& atoms,
                   const std::vector<Double3>& forces, const std::vector<std::string>& terms) {
    const auto energyOf = [&](const System& moved) {
        const Energies energies = evaluate(moved, side).energies;
        double energy = 0;
        for (const std::string& term : terms) {
            energy += energies[term];
        }
        return energy;
    };
    std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed): a test has to repeat.
    std::uniform_real_distribution<double> distance(0, 2e-4);
    for (int trial = 0; trial < 3; ++trial) {
        System ahead = system;
        System behind = system;
        double work = 0;
        for (const int atom : atoms) {
            // Moves that follow the signs of the force keep the work far above the energy's rounding.
            const Double3 force = forces[atom];
            const Double3 move{std::copysign(distance(generator), force.x),
                               std::copysign(distance(generator), force.y),
                               std::copysign(distance(generator), force.z)};
            ahead.positions[atom] += move;
            behind.positions[atom] -= move;
            work += 2 * dot(force, move);
        }
        CHECK(std::abs((energyOf(behind) - energyOf(ahead)) / work - 1) < 1e-3);
    }
}

void checkVirial(const System& system, Side side, double virial, const std::string& term) {
    const auto energyAt = [&](double stretch) {
        System stretched = system;
        stretched.box = system.box.scaled({1, stretch, 1});
        for (Double3& position : stretched.positions) {
            position.y *= stretch;
        }
        return evaluate(stretched, side).energies[term];
    };
    CHECK(std::abs((energyAt(1.001) - energyAt(0.999)) / 0.002 / (2 * virial) - 1) < 1e-3);
}

void checkSameBitsWhenDivided(System system, Side side) {
    constexpr int kSearchInterval = 4;
    system.dynamics.steps = 16;
    system.list = {
        .driftTolerance = -1, .radius = system.interactions.cutoff + 0.05, .lifetime = kSearchInterval};
    for (Double3& velocity : system.velocities) {
        velocity += {20, -15, 25};
    }
    const History whole = run(system, side, kSearchInterval);
    const int pmeRanks = system.interactions.usesMesh ? 1 : 0;
    for (const auto& [ranks, transport] : {std::pair{RankLayout{{2, 2, 1}, pmeRanks}, TransportKind::Peer},
                                           std::pair{RankLayout{{1, 1, 3}, 0}, TransportKind::Staged}}) {
        INFO(nameOf(transport));
        const History divided = runDivided(system, side, kSearchInterval, ranks, transport);
        CHECK(divided.frames.back().hash() == whole.frames.back().hash());
        CHECK(divided.energies.back().terms == whole.energies.back().terms);
    }
}

}  // namespace lockstep::test
