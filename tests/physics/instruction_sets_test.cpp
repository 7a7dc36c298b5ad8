#include <algorithm>
#include <tuple>

#include "app/systems/builtin.hpp"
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

/// A few of the waters become a molecule of another kind, which is not the solvent.
System withTwoWaters(System system) {
    Topology& topology = system.topology;
    const auto water = std::ranges::max_element(topology.blocks, {}, &MoleculeBlock::count);
    const MoleculeBlock others{static_cast<int>(topology.moleculeTypes.size()), 5};
    topology.moleculeTypes.push_back(topology.moleculeTypes[water->type]);
    water->count -= others.count;
    topology.blocks.insert(water, others);
    return system;
}

// Steps with energies take the general update, and the others take the vectorised ones.
TEST_CASE("The vectorised updates give the bits of the general one", "[dynamics][cpu]") {
    for (Sample sample : {Sample{"coupled", loadFixture("coupled-extended")},
                          Sample{"LINCS and sites", loadFixture("sites-all-bonds")},
                          Sample{"two waters", withTwoWaters(loadFixture("polymer-triclinic"))},
                          Sample{"argon", buildSystem("argon", 300, 1)}}) {
        const auto hashWithEnergiesEvery = [&](int steps) {
            sample.system.dynamics.steps = 12;
            sample.system.dynamics.intervals.energy = steps;
            return run(sample.system, Side::Host).frames.back().hash();
        };
        const std::uint64_t general = hashWithEnergiesEvery(1);
        for (const InstructionSet set : availableInstructionSets()) {
            CAPTURE(sample.name, nameOf(set));
            chosenInstructionSet() = set;
            CHECK(hashWithEnergiesEvery(0) == general);
        }
    }
}

// Each set looks coefficients up in another way once the table outgrows its registers.
TEST_CASE("Unused atom types change no bit of the forces", "[forces][cpu]") {
    const System system = loadFixture("polymer");
    const std::vector<Double3> expected = evaluate(system, Side::Host, Tasks::PairsOnly).forces;
    const int types = system.topology.atomTypes;
    for (const int unused : {14, 62, 120}) {
        System padded = system;
        Topology& topology = padded.topology;
        topology.atomTypes += unused;
        topology.lennardJonesTable.assign(square(topology.atomTypes), {});
        for (int pair = 0; pair < square(types); ++pair) {
            topology.lennardJonesTable[(unused + pair / types) * topology.atomTypes + unused + pair % types] =
                system.topology.lennardJonesTable[pair];
        }
        for (MoleculeType& molecule : topology.moleculeTypes) {
            for (Atom& atom : molecule.atoms) {
                atom.type += unused;
            }
        }
        for (const InstructionSet set : availableInstructionSets()) {
            CAPTURE(unused, nameOf(set));
            chosenInstructionSet() = set;
            CHECK((evaluate(padded, Side::Host, Tasks::PairsOnly).forces == expected));
        }
    }
}

}  // namespace
}  // namespace lockstep::test
