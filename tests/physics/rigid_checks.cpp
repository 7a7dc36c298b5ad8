#include "tests/physics/rigid_checks.hpp"

#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

double spreadOf(const History& history, std::string_view term) {
    double sum = 0;
    double squares = 0;
    for (const Energies& energies : history.energies) {
        const double change = energies[term] - history.energies.front()[term];
        sum += change;
        squares += square(change);
    }
    const auto count = static_cast<double>(history.energies.size());
    return std::sqrt(squares / count - square(sum / count));
}

}  // namespace

void checkEnergyConservation(System system, Side side) {
    const auto relativeSpread = [&] {
        const History history = run(system, side);
        return spreadOf(history, "Total Energy") / spreadOf(history, "Kinetic En.");
    };
    system.dynamics.steps = 150;
    system.dynamics.intervals.energy = 5;
    system.list = {.driftTolerance = 1e-4};
    const double atFullStep = relativeSpread();
    system.dynamics.timeStep /= 2;
    system.dynamics.steps *= 2;
    const double atHalfStep = relativeSpread();
    CHECK(atHalfStep < 0.4 * atFullStep);
    CHECK(atHalfStep < 0.015);
}

}  // namespace lockstep::test
