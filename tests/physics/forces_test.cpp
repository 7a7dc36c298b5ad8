#include <functional>
#include <numeric>

#include "app/systems/builtin.hpp"
#include "kernels/core/units.hpp"
#include "tests/physics/invariants.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/physics/stored_results.hpp"
#include "tests/support/harness.hpp"

namespace lockstep::test {
namespace {

/// Relative and root-mean-square: a tenth of the error of a usual PME mesh.
constexpr double kForceTolerance = 5e-5;

double relativeError(double value, double wanted) {
    return std::abs(value / wanted - 1);
}

std::vector<Double3> difference(std::vector<Double3> a, const std::vector<Double3>& b) {
    std::ranges::transform(a, b, a.begin(), std::minus{});
    return a;
}

std::vector<int> everyAtomOf(const System& system) {
    std::vector<int> atoms(system.atoms());
    std::iota(atoms.begin(), atoms.end(), 0);
    return atoms;
}

System keepingTerms(System system, std::optional<TermKind> kind) {
    for (MoleculeType& molecule : system.topology.moleculeTypes) {
        std::erase_if(molecule.terms, [&](const BondedTerm& term) { return term.kind != kind; });
    }
    return system;
}

/// Adds terms of the other force fields on the atoms of the terms that are there.
System withEveryKindOfTerm(System system) {
    using enum TermKind;
    // A map of 5 sin(phi) cos(psi) + 2 cos(phi).
    constexpr int kSide = 24;
    system.topology.correctionMaps.side = kSide;
    for (int node = 0; node < kSide * kSide; ++node) {
        const std::div_t at = std::div(node, kSide);
        const double phi = 2 * kPi * at.quot / kSide - kPi;
        const double psi = 2 * kPi * at.rem / kSide - kPi;
        system.topology.correctionMaps.nodes.push_back(
            {5 * std::sin(phi) * std::cos(psi) + 2 * std::cos(phi),
             (5 * std::cos(phi) * std::cos(psi) - 2 * std::sin(phi)) * kRadiansPerDegree,
             -5 * std::sin(phi) * std::sin(psi) * kRadiansPerDegree,
             -5 * std::cos(phi) * std::sin(psi) * square(kRadiansPerDegree)});
    }
    for (MoleculeType& molecule : system.topology.moleculeTypes) {
        const std::vector<BondedTerm> given = molecule.terms;
        for (const BondedTerm& term : given) {
            const auto [i, j, k, l, unused] = term.atoms;
            if (term.kind == Bond) {
                molecule.terms.push_back({QuarticBond, term.atoms, {0.0225, 7e6}});
            } else if (term.kind == Angle) {
                molecule.terms.push_back({CosineAngle, term.atoms, {-0.3, 500}});
                molecule.terms.push_back({UreyBradley, term.atoms, {1.9, 300, 0.22, 9000}});
            } else if (term.kind == ProperDihedral) {
                molecule.terms.push_back({RyckaertBellemans, term.atoms, {3, -4, 2, 5, -1, 2}});
                molecule.terms.push_back({HarmonicImproper, term.atoms, {3, 2}});
                const auto next = std::ranges::find_if(given, [&](const BondedTerm& other) {
                    return other.kind == ProperDihedral &&
                           std::ranges::equal(std::span(other.atoms).first(3),
                                              std::span(term.atoms).subspan(1, 3));
                });
                if (next != given.end()) {
                    molecule.terms.push_back({CorrectionMap, {i, j, k, l, next->atoms[3]}, {0}});
                }
            }
        }
    }
    return system;
}

void checkPairs(const System& system, Side side) {
    const ReferenceSum wanted = Reference(system).allPairs();
    const Evaluation got = evaluate(system, side, Tasks::PairsOnly);
    CHECK(rmsDifference(got.forces, wanted.forces) / rms(wanted.forces) < kForceTolerance);
    CHECK(relativeError(got.energies["LJ (SR)"], wanted.lennardJones) < 1e-5);
    CHECK(std::abs(got.energies["Coulomb (SR)"] - wanted.coulomb) <= 1e-5 * std::abs(wanted.coulomb));
}

/// On a mesh no coarser than `spacing` nm. `tolerance` is for the forces, relative to the whole force.
void checkMesh(System system, Side side, int order, double spacing, double tolerance) {
    CAPTURE(order, spacing);
    const auto [a, b, c] = system.box.rows();
    system = keepingTerms(system, std::nullopt);
    system.interactions.splineOrder = order;
    const auto points = [&](Double3 edge) { return static_cast<int>(std::ceil(length(edge) / spacing)); };
    system.interactions.meshSize = {points(a), points(b), points(c)};

    const ReferenceSum wanted = Reference(system).allWaves();
    const Evaluation all = evaluate(system, side);
    const std::vector<Double3> forces =
        difference(all.forces, evaluate(system, side, Tasks::PairsOnly).forces);
    CHECK(rmsDifference(forces, wanted.forces) / rms(all.forces) < tolerance);
    CHECK(std::abs((all.energies["Coul. recip."] - wanted.coulomb) / all.energies["Potential"]) < tolerance);
}

TEST_ON_BOTH_SIDES("Forces are the gradient of the potential", "[forces]") {
    for (const Sample& sample : everyGeometry()) {
        CAPTURE(sample.name);
        checkGradient(sample.system, side, everyAtomOf(sample.system), evaluate(sample.system, side).forces,
                      {"Potential"});
    }
}

TEST_ON_BOTH_SIDES("Each kind of bonded force is the gradient of its energy", "[forces]") {
    using enum TermKind;
    const std::vector<std::pair<TermKind, std::vector<std::string>>> kinds{
        {Bond, {"Bond"}},
        {Angle, {"Angle"}},
        {QuarticBond, {"G96Bond"}},
        {CosineAngle, {"G96Angle"}},
        {UreyBradley, {"U-B"}},
        {RyckaertBellemans, {"Ryckaert-Bell."}},
        {HarmonicImproper, {"Improper Dih."}},
        {CorrectionMap, {"CMAP Dih."}},
        {ProperDihedral, {"Proper Dih."}},
        {ImproperDihedral, {"Per. Imp. Dih."}},
        {Pair14, {"LJ-14", "Coulomb-14"}}};
    const System polymer = withEveryKindOfTerm(loadFixture("polymer-triclinic"));
    const std::vector<Double3> unbonded = evaluate(keepingTerms(polymer, std::nullopt), side).forces;
    for (const auto& kind : kinds) {
        CAPTURE(kind.second);
        const System system = keepingTerms(polymer, kind.first);
        const std::vector<Double3> forces = difference(evaluate(system, side).forces, unbonded);
        checkGradient(system, side, everyAtomOf(system), forces, kind.second);
    }
}

TEST_ON_BOTH_SIDES("Switched Lennard-Jones forces are the gradient of their energy", "[forces]") {
    System system = buildSystem("argon", 1000, 1);
    system.interactions.dispersionCorrection = DispersionCorrection::AllEnergyAndPressure;
    const double shifted = evaluate(system, side).energies["Disper. corr."];
    for (const Switch kind : {Switch::Force, Switch::Potential}) {
        system.interactions.shiftLennardJones = false;
        system.interactions.lennardJonesSwitch = kind;
        system.interactions.switchRadius = 0.45;
        const Evaluation got = evaluate(system, side);
        checkGradient(system, side, everyAtomOf(system), got.forces, {"LJ (SR)"});
        CHECK(got.energies["Disper. corr."] <
              shifted);  // A wide switch removes more attraction than a shift.
    }
}

TEST_CASE("A force switch on water's hydrogens gives the CPU's forces and pressure", "[forces][gpu]") {
    const Side device = gpuOrSkip();
    const System lattice = buildSystem("water", 3000, 1);
    REQUIRE(lattice.topology.atomTypes == 2);
    System liquid = lattice;
    liquid.dynamics.steps = 1000;
    std::ranges::transform(run(liquid, Side::Host).frames.back().positions, liquid.positions.begin(),
                           [&](Position position) { return liquid.box.toPoint(position); });
    // CHARMM's terms, for which the anchors stand in on average, and terms too strong to leave unswitched.
    for (auto [system, dispersion] : {std::pair{liquid, 4.4e-5}, {lattice, 4.4e-2}}) {
        system.interactions.cutoff = 1.2;
        system.interactions.switchRadius = 1;
        system.interactions.shiftLennardJones = false;
        system.interactions.lennardJonesSwitch = Switch::Force;
        Topology& topology = system.topology;
        topology.lennardJonesTable[1] = topology.lennardJonesTable[2] = {dispersion, dispersion * 3e-5};
        const Evaluation gpu = evaluate(system, device);
        const Evaluation cpu = evaluate(system, Side::Host);
        CHECK(rmsDifference(gpu.forces, cpu.forces) / rms(cpu.forces) < kForceTolerance);
        const double pressure = cpu.energies["Pressure (bar)"];
        CHECK(std::abs(gpu.energies["Pressure (bar)"] - pressure) < 0.3 + 1e-5 * std::abs(pressure));
    }
}

TEST_CASE("A wide range of forces leaves the GPU's pressure equal to the CPU's", "[forces][gpu]") {
    for (System system : {buildSystem("water", 3000, 1), buildSystem("argon", 1000, 1),
                          loadFixture("polymer"), loadFixture("sites")}) {
        // A spring that is stiff, but at rest, coarsens the forces' unit and adds no force.
        system.topology.intermolecularTerms.push_back(
            {.kind = TermKind::RestraintPotential, .atoms = {0, 99}, .parameters = {0, 50, 60, 1e10}});
        REQUIRE(planFor(system, {}).forceScale <= 64);
        const auto pressureOn = [&](Side side) {
            return evaluate(system, side, Tasks::PairsOnly).energies["Pressure (bar)"];
        };
        const double pressure = pressureOn(Side::Host);
        CHECK(std::abs(pressureOn(gpuOrSkip()) - pressure) < 0.3 + 1e-5 * std::abs(pressure));
    }
}

TEST_ON_BOTH_SIDES("Lennard-Jones may end before the Coulomb cut-off", "[forces]") {
    System system = loadFixture("polymer");
    const Energies whole = evaluate(system, side).energies;
    system.interactions.lennardJonesCutoff = 0.7;
    const Energies split = evaluate(system, side).energies;
    system.interactions.cutoff = 0.7;
    const Energies both = evaluate(system, side).energies;
    CHECK(relativeError(split["Coulomb (SR)"], whole["Coulomb (SR)"]) < 1e-6);
    CHECK(relativeError(split["LJ (SR)"], both["LJ (SR)"]) < 1e-6);
    CHECK(split["Disper. corr."] == both["Disper. corr."]);
}

TEST_ON_BOTH_SIDES("A reaction field's forces are the gradient of its energy", "[forces]") {
    System system = loadFixture("polymer");
    system.interactions.usesMesh = false;
    system.interactions.reactionField = 0.5 / std::pow(system.interactions.cutoff, 3);
    checkGradient(system, side, everyAtomOf(system), evaluate(system, side).forces, {"Potential"});
}

TEST_ON_BOTH_SIDES("An electric field pulls on each charge", "[forces]") {
    System system = loadFixture("polymer");
    const std::vector<Double3> without = evaluate(system, side).forces;
    system.interactions.electricField = {
        {{0.5}, {}, {2, kPi, 1, 1}}};  // The pulse is one width and half a wave early.
    const std::vector<Double3> pull = difference(evaluate(system, side).forces, without);
    const Double3 perCharge = Double3{0.5, 0, -2 * std::exp(-0.5)} * kEnergyPerElectronVolt;
    double worst = 0;
    system.topology.forEachMolecule([&](const MoleculeType& molecule, int first) {
        for (int atom = 0; atom < molecule.size(); ++atom) {
            worst = std::max(worst, length(pull[first + atom] - perCharge * molecule.atoms[atom].charge));
        }
    });
    CHECK(worst < 2e-3);  // The rounding of forces of several thousand.
}

TEST_ON_BOTH_SIDES("Pair forces equal the sum over all pairs", "[forces]") {
    for (const Sample& sample : everyGeometry()) {
        CAPTURE(sample.name);
        checkPairs(sample.system, side);
    }
}

TEST_ON_BOTH_SIDES("Pair forces follow plain potentials and a type table", "[forces]") {
    System system = loadFixture("polymer");
    system.interactions.shiftLennardJones = system.interactions.shiftCoulomb = false;
    Topology& topology = system.topology;
    for (int a = 0; a < topology.atomTypes; ++a) {
        for (int b = 0; b < topology.atomTypes; ++b) {
            // No combination rule gives these.
            topology.lennardJonesTable[a * topology.atomTypes + b].c6 *= 1 + 0.1 * std::abs(a - b);
        }
    }
    checkPairs(system, side);
}

TEST_ON_BOTH_SIDES("The pair virial equals the sum over all pairs", "[forces]") {
    for (Sample sample : everyGeometry()) {
        if (sample.system.topology.hasCharges()) {
            continue;  // Their virial includes that of the constraints.
        }
        CAPTURE(sample.name);
        sample.system.interactions.dispersionCorrection = DispersionCorrection::None;
        const ReferenceSum wanted = Reference(sample.system).allPairs();
        const Energies got = evaluate(sample.system, side).energies;
        for (int element = 0; element < 6; ++element) {
            CHECK(std::abs(got.virial[element] - wanted.virial[element]) <
                  1e-5 * std::abs(wanted.lennardJones));
        }
    }
}

TEST_ON_BOTH_SIDES("Forces, energies and pressure equal GROMACS's", "[forces]") {
    for (const std::string name : {"polymer", "polymer-double", "polymer-triclinic"}) {
        CAPTURE(name);
        checkAgainstGromacs(name, side);
    }
}

TEST_ON_BOTH_SIDES("PME of each order converges on the Ewald sum", "[pme]") {
    for (const std::string name : {"polymer", "polymer-triclinic"}) {
        CAPTURE(name);
        const System system = loadFixture(name);
        checkMesh(system, side, 4, 0.12, 1e-3);
        checkMesh(system, side, 4, 0.06, 1e-4);
        checkMesh(system, side, 5, 0.06, 2e-5);
        checkMesh(system, side, 6, 0.06, 5e-6);
    }
}

TEST_ON_BOTH_SIDES("PME neutralises a net charge", "[pme]") {
    System system = loadFixture("polymer-triclinic");
    system.topology.moleculeTypes.back().atoms.front().charge *= -1;
    REQUIRE(std::abs(system.topology.totalCharge()) > 5);
    checkMesh(system, side, 6, 0.06, 5e-6);
}

TEST_ON_BOTH_SIDES("Both halves of the Ewald sum hold at a tight ewald-rtol", "[pme]") {
    System system = loadFixture("polymer-triclinic");
    for (const double tolerance : {1e-6, 1e-9}) {
        CAPTURE(tolerance);
        system.interactions.ewaldTolerance = tolerance;
        checkPairs(system, side);
        checkMesh(system, side, 6, 0.04, 5e-6);
    }
}

}  // namespace
}  // namespace lockstep::test
