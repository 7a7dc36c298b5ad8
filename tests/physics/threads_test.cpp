#include <omp.h>

#include <tuple>

#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

// The number of threads decides where bonded chunks end, and which mesh planes and forces threads share.
TEST_CASE("Every number of threads gives the same bits", "[forces][cpu]") {
    const int usual = omp_get_max_threads();
    for (const char* name : {"polymer", "polymer-triclinic"}) {
        const System system = loadFixture(name);
        const auto resultsWith = [&](int threads) {
            omp_set_num_threads(threads);
            const Evaluation step = evaluate(system, Side::Host);
            omp_set_num_threads(usual);
            return std::tuple{step.forces, step.energies["Potential"], step.energies.virial};
        };
        const auto alone = resultsWith(1);
        for (const int threads : {2, 7, 40}) {
            CAPTURE(name, threads);
            CHECK((resultsWith(threads) == alone));
        }
    }
}

}  // namespace
}  // namespace lockstep::test
