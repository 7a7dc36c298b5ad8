#include "kernels/pme/tuning.hpp"

#include <random>

#include "kernels/pme/error_model.hpp"
#include "kernels/pme/screening_transform.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

/// Without bonded terms or the dispersion correction, which the reference lacks.
System nonbondedOnly(const std::string& fixture) {
    System system = loadFixture(fixture);
    system.interactions.dispersionCorrection = DispersionCorrection::None;
    for (MoleculeType& molecule : system.topology.moleculeTypes) {
        molecule.terms.clear();
    }
    return system;
}

System withNetCharge(System system) {
    system.topology.moleculeTypes.back().atoms.front().charge *= -1;
    REQUIRE(std::abs(system.topology.totalCharge()) > 5);
    return system;
}

ReferenceSum convergedSum(System system) {
    system.interactions.ewaldTolerance = 1e-9;
    const Reference reference(system);
    ReferenceSum sum = reference.allPairs();
    const ReferenceSum waves = reference.allWaves();
    sum.coulomb += waves.coulomb;
    std::ranges::transform(sum.forces, waves.forces, sum.forces.begin(), std::plus{});
    std::ranges::transform(sum.virial, waves.virial, sum.virial.begin(), std::plus{});
    return sum;
}

double coulombOf(const Evaluation& evaluation) {
    return evaluation.energies["Coulomb (SR)"] + evaluation.energies["Coul. recip."];
}

TEST_ON_BOTH_SIDES("A tuned split is as near the Ewald sum as the input's, on fewer points", "[pme]") {
    System finer = nonbondedOnly("polymer");
    finer.interactions.meshSize = finer.interactions.meshSize * 2;
    for (const System& system : {nonbondedOnly("polymer"), nonbondedOnly("polymer-triclinic"),
                                 withNetCharge(nonbondedOnly("polymer-triclinic")), finer}) {
        const System cheaper = tuned(system);
        CAPTURE(system.box.isRectangular(), system.topology.totalCharge(), system.interactions.meshSize.x);
        CHECK(product(cheaper.interactions.meshSize) < product(system.interactions.meshSize));

        const ReferenceSum wanted = convergedSum(system);
        const Evaluation got = evaluate(cheaper, side);
        CHECK(rmsDifference(got.forces, wanted.forces) <
              rmsDifference(evaluate(system, side).forces, wanted.forces));
        CHECK(std::abs(coulombOf(got) / wanted.coulomb - 1) < 1e-4);
    }
}

TEST_ON_BOTH_SIDES("A tuned split has the virial of the Ewald sum", "[pme]") {
    for (const std::string name : {"polymer", "polymer-triclinic"}) {
        CAPTURE(name);
        System system = nonbondedOnly(name);
        for (MoleculeType& molecule : system.topology.moleculeTypes) {
            molecule.constraints.clear();  // They have a virial of their own.
            molecule.settles.clear();
        }
        const ReferenceSum wanted = convergedSum(system);
        const Energies got = evaluate(tuned(system), side).energies;
        for (int element = 0; element < 6; ++element) {
            CHECK(std::abs(got.virial[element] - wanted.virial[element]) < 2e-4 * std::abs(wanted.coulomb));
        }
    }
}

TEST_ON_BOTH_SIDES("On a fine mesh, both screenings give a charged system the same results", "[pme]") {
    for (System gaussian : {withNetCharge(loadFixture("polymer-triclinic")), loadFixture("sites")}) {
        gaussian.interactions.ewaldTolerance = 1e-9;
        gaussian.interactions.splineOrder = 6;
        gaussian.interactions.meshSize = {64, 64, 64};
        System compact = gaussian;
        compact.interactions.compactScreening = CompactScreening{0.01};
        const Evaluation wanted = evaluate(gaussian, side);
        const Evaluation got = evaluate(compact, side);
        CHECK(rmsDifference(got.forces, wanted.forces) / rms(wanted.forces) < 2e-5);
        CHECK(std::abs(coulombOf(got) / coulombOf(wanted) - 1) < 1e-5);
        CHECK(std::abs(got.energies["Pressure (bar)"] - wanted.energies["Pressure (bar)"]) < 2);
    }
}

TEST_CASE("The error model predicts the error among charges at random places", "[pme][cpu]") {
    System system = nonbondedOnly("polymer-triclinic");
    std::ranges::fill(system.topology.lennardJonesTable, LennardJones{});
    for (MoleculeType& molecule : system.topology.moleculeTypes) {
        molecule.constraints.clear();
        molecule.settles.clear();
        std::ranges::fill(molecule.exclusions, std::vector<int>{});
    }
    // Shuffled over the same places, the charges lose their order without coming any closer.
    std::mt19937 generator(1);  // NOLINT(bugprone-random-generator-seed): a test has to repeat.
    std::ranges::shuffle(system.positions, generator);

    const ReferenceSum wanted = convergedSum(system);
    const double toForce = system.interactions.coulombFactor * system.topology.sumOfSquaredCharges() /
                           std::sqrt(system.atoms() * system.box.volume());
    for (const System& split : {system, tuned(system)}) {
        const double ratio = rmsDifference(evaluate(split, Side::Host).forces, wanted.forces) /
                             (toForce * estimateForceError(split.interactions, split.box));
        CHECK(ratio > 0.7);
        CHECK(ratio < 1.4);
    }
}

TEST_CASE("A compact screening's transform is that of its profile", "[pme][cpu]") {
    const CompactScreening screening{0.1};
    const ScreeningTransform<float> transform({.cutoff = 1, .compactScreening = screening});
    constexpr int kSlices = 4000;
    for (int step = 1; step < 200; ++step) {
        const double wave = 0.03 * step;
        double value = 0;
        double slope = 0;
        for (int slice = 0; slice < kSlices; ++slice) {
            const double x = (slice + 0.5) / kSlices;
            const double lobe = square(1 - x * x);
            const double area = (screening.broadHeight() + screening.narrowHeight() * lobe) * lobe / kSlices;
            value += area * std::cos(2 * kPi * wave * x);
            slope -= area * std::sin(2 * kPi * wave * x) * kPi * x / wave;
        }
        const auto waveSquared = static_cast<float>(square(wave));
        CHECK(std::abs(transform.at(waveSquared) - value) < 1e-6);
        CHECK(std::abs(transform.at(waveSquared) * transform.decayAt(waveSquared) + slope) < 5e-6);
    }
}

TEST_CASE("Inputs that a compact screening cannot serve keep their split", "[pme][cpu]") {
    CHECK_FALSE(tuneSplit(loadFixture("perturbed-beutler")));
    System exacting = loadFixture("polymer");
    exacting.interactions.ewaldTolerance = 1e-9;
    exacting.interactions.splineOrder = 6;
    exacting.interactions.meshSize = {96, 96, 96};
    CHECK_FALSE(tuneSplit(exacting));
    exacting.interactions.usesMesh = false;
    CHECK_FALSE(tuneSplit(exacting));
}

}  // namespace
}  // namespace lockstep::test
