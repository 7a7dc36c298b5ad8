#include <catch2/generators/catch_generators.hpp>

#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

// Between them, these take every radix, one to four passes, planes too large for shared memory, odd sizes
// along z, the longest edges, and both reasons for the general transforms.
TEST_CASE("The GPU solves a mesh of any size as FFTW does", "[pme][gpu]") {
    const Side gpu = gpuOrSkip();
    System system = loadFixture("polymer-triclinic");
    const Int3 size = system.interactions.meshSize =
        GENERATE(Int3{21, 25, 24}, Int3{64, 18, 6}, Int3{90, 7, 4}, Int3{144, 20, 54}, Int3{10, 150, 20},
                 Int3{22, 26, 20}, Int3{20, 20, 21}, Int3{375, 12, 75}, Int3{20, 120, 90}, Int3{34, 19, 23},
                 Int3{8, 2100, 10}, Int3{1200, 8, 10}, Int3{8, 10, 1183}, Int3{48, 35, 128});
    const Evaluation wanted = evaluate(system, Side::Host);
    const Evaluation found = evaluate(system, gpu);
    double worst = 0;
    for (int atom = 0; atom < system.atoms(); ++atom) {
        worst = std::max(worst, length(found.forces[atom] - wanted.forces[atom]));
    }
    CAPTURE(size.x, size.y, size.z);
    CHECK(worst < 0.05);
    CHECK(std::abs(found.energies["Coul. recip."] / wanted.energies["Coul. recip."] - 1) < 1e-5);
    CHECK(std::abs(found.energies["Pressure (bar)"] - wanted.energies["Pressure (bar)"]) < 0.5);
}

}  // namespace
}  // namespace lockstep::test
