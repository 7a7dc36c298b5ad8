#include "tests/physics/rigid_checks.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/input/fixtures.hpp"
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

void checkAgainstGromacs(const std::string& name, Side side) {
    const auto stored = nlohmann::json::parse(std::ifstream(fixture(name).replace_extension(".json")));
    const Evaluation got = evaluate(loadFixture(name), side);
    std::vector<Double3> forces;
    for (const auto& force : stored["forces"]) {
        forces.push_back({force[0], force[1], force[2]});
    }
    CHECK(rmsDifference(got.forces, forces) / rms(forces) < 5e-5);
    for (const auto& term : stored["energies"].items()) {
        CAPTURE(term.key());
        const double wanted = term.value();
        CHECK(std::abs(got.energies[term.key()] - wanted) <
              (term.key() == "Pressure (bar)" ? 2 : 1e-4 * std::abs(wanted)));
    }
}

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
