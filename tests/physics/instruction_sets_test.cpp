#include <tuple>

#include "kernels/simd/instruction_set.hpp"
#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

TEST_CASE("Every instruction set gives the same bits", "[forces][cpu]") {
    std::vector<Sample> samples = everyGeometry();
    samples.push_back({"sites", loadFixture("sites")});
    for (const Switch kind : {Switch::Force, Switch::Potential}) {
        Interactions& interactions =
            samples.emplace_back(Sample{"switched", loadFixture("polymer")}).system.interactions;
        interactions.lennardJonesSwitch = kind;
        interactions.switchRadius = 0.8 * interactions.cutoff;
    }
    for (const Sample& sample : samples) {
        const double cutoff = sample.system.interactions.cutoff;
        const auto resultsWith = [&](InstructionSet set) {
            chosenInstructionSet() = set;
            const Evaluation step = evaluate(sample.system, Side::Host);
            return std::tuple{step.forces, step.energies["Potential"], step.energies.virial,
                              listedPairs(sample.system, Side::Host, cutoff, 0.9 * cutoff)};
        };
        const auto portable = resultsWith(InstructionSet::Portable);
        // The last set is the default, which stays chosen for other tests.
        for (const InstructionSet set : availableInstructionSets()) {
            CAPTURE(sample.name, nameOf(set));
            CHECK((resultsWith(set) == portable));
        }
    }
}

}  // namespace
}  // namespace lockstep::test
