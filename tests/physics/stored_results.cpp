#include "tests/physics/stored_results.hpp"

#include <fstream>
#include <nlohmann/json.hpp>

#include "tests/input/fixtures.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {

void checkAgainstGromacs(const std::string& name, Side side, double slack) {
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
              (term.key() == "Pressure (bar)" ? 2 : 1e-4 * std::abs(wanted) + slack));
    }
}

}  // namespace lockstep::test
