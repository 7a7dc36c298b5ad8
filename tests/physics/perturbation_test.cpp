// Free energy at a fixed lambda. scripts/fixtures/perturbed.py says what the fixtures hold.
#include <numeric>

#include "kernels/core/units.hpp"
#include "tests/physics/invariants.hpp"
#include "tests/physics/reference.hpp"
#include "tests/physics/samples.hpp"
#include "tests/physics/stored_results.hpp"

namespace lockstep::test {
namespace {

/// Both soft cores with a mesh and with a reaction field, and with each kind of switch.
std::vector<Sample> everyForm() {
    const System beutler = loadFixture("perturbed-beutler");
    const System gapsys = loadFixture("perturbed-gapsys");
    const auto variant = [](System system, const System& interactionsFrom, Switch kind) {
        system.interactions = interactionsFrom.interactions;
        system.interactions.shiftLennardJones = false;
        system.interactions.lennardJonesSwitch = kind;
        system.interactions.switchRadius = 0.15;  // Within the soft cores.
        system.perturbation->softCore.power = 2;
        system.perturbation->softCore.coulombScale = 0.4;
        return system;
    };
    return {{"Beutler, mesh", beutler},
            {"Gapsys, reaction field", gapsys},
            {"Beutler, reaction field, force switch", variant(beutler, gapsys, Switch::Force)},
            {"Gapsys, mesh, potential switch", variant(gapsys, beutler, Switch::Potential)}};
}

/// Without perturbed bonded terms and restraints.
System withPerturbedAtomsOnly(System system) {
    system.topology.intermolecularTerms.clear();
    system.topology.positionRestraints.clear();
    std::erase_if(system.topology.moleculeTypes.front().terms,
                  [](const BondedTerm& term) { return term.parametersB.has_value(); });
    return system;
}

System fixedIn(EndState state, System system) {
    for (Atom& atom : system.topology.moleculeTypes.front().atoms) {
        const NonbondedState own = atom.in(state);
        atom.charge = own.charge;
        atom.type = own.type;
        atom.stateB.reset();
    }
    system.perturbation.reset();
    return system;
}

TEST_ON_BOTH_SIDES("Perturbed forces, energies and dH/dlambda equal GROMACS's", "[perturbation]") {
    for (const std::string name : {"perturbed-beutler", "perturbed-gapsys"}) {
        CAPTURE(name);
        // A dH/dlambda or a single term may be a small difference of large ones.
        checkAgainstGromacs(name, side, 1e-3);
    }
}

TEST_ON_BOTH_SIDES("Perturbed forces are the gradient of the potential", "[perturbation]") {
    std::vector<int> atoms(45);  // The chain and the waters that are tied to it.
    std::iota(atoms.begin(), atoms.end(), 0);
    for (const Sample& sample : everyForm()) {
        CAPTURE(sample.name);
        checkGradient(sample.system, side, atoms, evaluate(sample.system, side).forces, {"Potential"});
    }
}

TEST_ON_BOTH_SIDES("The perturbed virial is the potential's response to the box", "[perturbation]") {
    System system = loadFixture("perturbed-gapsys");
    system.interactions.dispersionCorrection = DispersionCorrection::None;
    // Constraints have a virial but no energy. Without them every atom is a group of its own, too.
    for (MoleculeType& molecule : system.topology.moleculeTypes) {
        molecule.constraints.clear();
        molecule.settles.clear();
    }
    checkVirial(system, side, evaluate(system, side).energies.virial[1], "Potential");
}

TEST_ON_BOTH_SIDES("Each dH/dlambda is the derivative of the potential along its lambda", "[perturbation]") {
    for (Sample sample : everyForm()) {
        MoleculeType& chain = sample.system.topology.moleculeTypes.front();
        chain.terms.push_back({TermKind::QuarticBond, {0, 4}, {0.02, 1e6}, TermParameters{0.025, 2e6}});
        for (Constraint& constraint : chain.constraints) {
            constraint.lengthPerLambda = 0;  // Their work is no part of the potential.
        }
        const Energies energies = evaluate(sample.system, side).energies;
        for (const auto& part :
             {std::pair{Lambda::Coulomb, "dVcoul/dl"}, std::pair{Lambda::LennardJones, "dVvdw/dl"},
              std::pair{Lambda::Bonded, "dVbonded/dl"}, std::pair{Lambda::Restraint, "dVrestraint/dl"}}) {
            CAPTURE(sample.name, part.second);
            const auto potentialAt = [&](double change) {
                System system = sample.system;
                system.perturbation->lambdas[static_cast<int>(part.first)] += change;
                return evaluate(system, side).energies["Potential"];
            };
            // The potential's rounding, 1e-4 kJ/mol, over the step.
            CHECK(std::abs((potentialAt(0.01) - potentialAt(-0.01)) / 0.02 - energies[part.second]) < 0.01);
        }
    }
}

TEST_ON_BOTH_SIDES("At either end of lambda a perturbed system is a plain one", "[perturbation]") {
    for (const Sample& sample : everyForm()) {
        for (const EndState state : {EndState::A, EndState::B}) {
            CAPTURE(sample.name, state);
            System system = withPerturbedAtomsOnly(sample.system);
            system.perturbation->lambdas.fill(state == EndState::A ? 0 : 1);
            const Evaluation got = evaluate(system, side);
            const Evaluation wanted = evaluate(fixedIn(state, system), side);
            CHECK(rmsDifference(got.forces, wanted.forces) / rms(wanted.forces) < 1e-5);
            CHECK(std::abs(got.energies["Potential"] / wanted.energies["Potential"] - 1) < 1e-6);
        }
    }
}

TEST_ON_BOTH_SIDES("Parts of dH/dlambda that are not reported apart make up the remainder",
                   "[perturbation]") {
    System system = loadFixture("perturbed-beutler");
    const Energies apart = evaluate(system, side).energies;
    system.perturbation->reportedApart = {true, false, true};
    const Energies joint = evaluate(system, side).energies;
    const double rest =
        apart["dEkin/dl"] + apart["dVvdw/dl"] + apart["dVbonded/dl"] + apart["dVrestraint/dl"];
    CHECK(std::abs(joint["dVremain/dl"] - rest) < 1e-9);
    CHECK(joint["dVcoul/dl"] == apart["dVcoul/dl"]);
    CHECK_THROWS(joint["dVvdw/dl"]);
}

TEST_ON_BOTH_SIDES("An excluded perturbed pair is taken off the mesh beyond the cut-off too",
                   "[perturbation]") {
    System system = withPerturbedAtomsOnly(loadFixture("perturbed-beutler"));
    system.interactions.cutoff = 0.5;
    MoleculeType& chain = system.topology.moleculeTypes.front();
    const Reference reference(system);
    int far = 0;
    while (length(reference.separation(0, far)) < 0.6 || chain.atoms[far].stateB) {
        REQUIRE(++far < chain.size());
    }
    const double before = evaluate(system, side).energies["Coulomb (SR)"];
    chain.exclusions[0].push_back(far);
    chain.exclusions[far].push_back(0);
    const double after = evaluate(system, side).energies["Coulomb (SR)"];

    const double charge = std::lerp(chain.atoms[0].charge, chain.atoms[0].stateB->charge,
                                    (*system.perturbation)[Lambda::Coulomb]);
    const double coulomb =
        kCoulombConstant * charge * chain.atoms[far].charge / length(reference.separation(0, far));
    CHECK(std::abs((before - after) / coulomb - 1) < 1e-4);
}

TEST_ON_BOTH_SIDES("An electric field pulls on the charges of state A", "[perturbation]") {
    System system = loadFixture("perturbed-beutler");
    const std::vector<Double3> without = evaluate(system, side).forces;
    system.interactions.electricField[0].amplitude = 1;
    const std::vector<Double3> with = evaluate(system, side).forces;
    const Reference reference(system);
    double worst = 0;
    for (int atom = 0; atom < system.atoms(); ++atom) {
        worst = std::max(worst, std::abs(with[atom].x - without[atom].x -
                                         kEnergyPerElectronVolt * reference.atom(atom).charge));
    }
    CHECK(worst < 2e-3);  // The rounding of forces of several thousand.
}

TEST_ON_BOTH_SIDES("A perturbed system keeps its bits when divided", "[perturbation]") {
    checkSameBitsWhenDivided(loadFixture("perturbed-beutler"), side);
    checkSameBitsWhenDivided(loadFixture("perturbed-gapsys"), side);
}

}  // namespace
}  // namespace lockstep::test
