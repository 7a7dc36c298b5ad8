// Martini's terms and sites, restraint potentials and flat-bottomed restraints.
#include <algorithm>
#include <numeric>

#include "app/systems/replicate.hpp"
#include "kernels/model/force_scale.hpp"
#include "tests/physics/invariants.hpp"
#include "tests/physics/rigid_checks.hpp"
#include "tests/physics/samples.hpp"
#include "tests/physics/stored_results.hpp"

namespace lockstep::test {
namespace {

constexpr std::array kBeadKinds{TermKind::RestraintPotential, TermKind::RestrictedAngle,
                                TermKind::RestrictedDihedral, TermKind::BendingTorsion};

/// The fixture without pair forces or position restraints, and with the terms of one kind at most.
System beadsWithOnly(std::optional<TermKind> kind) {
    System system = loadFixture("beads");
    Topology& topology = system.topology;
    std::ranges::fill(topology.lennardJonesTable, LennardJones{});
    topology.positionRestraints.clear();
    MoleculeType& chain = topology.moleculeTypes.front();
    for (Atom& atom : chain.atoms) {
        atom.charge = 0;
    }
    std::erase_if(chain.terms, [&](const BondedTerm& term) { return term.kind != kind; });
    return system;
}

void checkGradientOfAll(const System& system, Side side, const std::string& term) {
    std::vector<int> atoms(system.atoms());
    std::iota(atoms.begin(), atoms.end(), 0);
    checkGradient(system, side, atoms, evaluate(system, side).forces, {term});
}

TEST_ON_BOTH_SIDES("Beads give GROMACS's forces and pressure with each refcoord-scaling", "[beads]") {
    for (const char* name : {"beads", "beads-com", "beads-perturbed"}) {
        CAPTURE(name);
        checkAgainstGromacs(name, side);
    }
}

TEST_ON_BOTH_SIDES("The force of each of the beads' terms is the gradient of its energy", "[beads]") {
    for (const TermKind kind : kBeadKinds) {
        CAPTURE(formOf(kind).energyName);
        checkGradientOfAll(beadsWithOnly(kind), side, formOf(kind).energyName);
    }
}

TEST_ON_BOTH_SIDES("The beads' terms give the derivative of their energy by lambda", "[beads]") {
    for (const TermKind kind : kBeadKinds) {
        CAPTURE(formOf(kind).energyName);
        System system = beadsWithOnly(kind);
        for (BondedTerm& term : system.topology.moleculeTypes.front().terms) {
            std::ranges::transform(term.parameters, term.parametersB.emplace().begin(),
                                   [](double value) { return 1.2 * value; });
        }
        const auto energiesAt = [&](double lambda) {
            system.perturbation.emplace().lambdas[static_cast<int>(lambdaOf(kind))] = lambda;
            system.perturbation->reportedApart.fill(true);
            return evaluate(system, side).energies;
        };
        const double dhdl =
            energiesAt(0.5)[kind == TermKind::RestraintPotential ? "dVrestraint/dl" : "dVbonded/dl"];
        CHECK(std::abs((energiesAt(0.51)["Potential"] - energiesAt(0.49)["Potential"]) / 0.02 / dhdl - 1) <
              1e-3);
    }
}

TEST_ON_BOTH_SIDES("Flat-bottomed restraints give the gradient and virial of their energy", "[beads]") {
    System system = beadsWithOnly(std::nullopt);
    system.topology.positionRestraints = loadFixture("beads-com").topology.positionRestraints;
    checkGradientOfAll(system, side, "Potential");
    checkVirial(system, side, evaluate(system, side).energies.virial[1], "Potential");
}

TEST_ON_BOTH_SIDES("The virial of beads and their sites is the potential's response to the box", "[beads]") {
    System system = loadFixture("beads");
    // Forces that jump at the cut-off would spoil the finite difference.
    system.interactions.lennardJonesSwitch = Switch::Force;
    const Energies energies = evaluate(system, side).energies;
    const auto potentialAt = [&](double stretch) {
        System stretched = system;
        stretched.box = system.box.scaled({stretch, stretch, stretch});
        for (Double3& position : stretched.positions) {
            position = position * stretch;
        }
        return evaluate(stretched, side).energies["Potential"];
    };
    const double trace = energies.virial[0] + energies.virial[1] + energies.virial[2];
    // 1 kJ/mol is half a bar here.
    CHECK(std::abs((potentialAt(1.0005) - potentialAt(0.9995)) / 0.002 - trace) < 1);
}

TEST_ON_BOTH_SIDES("Beads conserve energy", "[beads]") {
    System system = loadFixture("beads");
    // The reaction field of an excluded pair jumps at the cut-off, and the chains are longer than that.
    for (Atom& atom : system.topology.moleculeTypes.front().atoms) {
        atom.charge = 0;
    }
    checkEnergyConservation(system, side);
}

TEST_ON_BOTH_SIDES("Beads keep their bits when divided", "[beads]") {
    for (const char* name : {"beads", "beads-perturbed"}) {
        CAPTURE(name);
        checkSameBitsWhenDivided(loadFixture(name), side);
    }
}

TEST_CASE("Each copy of the beads has the original's energies", "[beads][cpu]") {
    System system = loadFixture("beads");
    // Far along their free axes, the nearest image of a point is not the one that rounding gives.
    for (PositionRestraint& restraint : system.topology.positionRestraints) {
        restraint.spring.offset += restraint.spring.stiffness.x == 0 ? Double3{1.3, 0.9, 0.9} : Double3{};
    }
    const Energies one = evaluate(system, Side::Host).energies;
    const Energies four = evaluate(replicate(system, {2, 1, 2}), Side::Host).energies;
    for (const char* term : {"Restraint Pot.", "Restr. Angles", "Restr. Dih.", "CBT Dih.", "LJ (SR)",
                             "Position Rest.", "Flat-b. P-R."}) {
        CAPTURE(term);
        CHECK(std::abs(four[term] / one[term] / 4 - 1) < 1e-4);
    }
}

TEST_CASE("The range of the forces covers the beads' terms when they start far from rest", "[beads][cpu]") {
    const System bare = beadsWithOnly(std::nullopt);
    const auto isWidened = [](const System& system) {
        const ForceScale scale = chooseForceScale(system);
        return scale.chosen < scale.usual;
    };
    // The last four beads lie nearly in a plane, and the last three nearly on a line.
    const int first = bare.atoms() - 4;
    for (const BondedTerm& term :
         {BondedTerm{TermKind::RestraintPotential, {first, first + 3}, {0, 0.1, 5, 1e5}},
          BondedTerm{TermKind::RestrictedAngle, {first + 1, first + 2, first + 3}, {2, 25}},
          BondedTerm{TermKind::RestrictedDihedral, {first, first + 1, first + 2, first + 3}, {1, 25}}}) {
        CAPTURE(formOf(term.kind).energyName);
        System system = bare;
        system.dynamics.timeStep = 1e-4;
        std::ranges::copy(std::array<Double3, 4>{{{0, 0.3, 0.03}, {0, 0, 0}, {0.4, 0, 0}, {0.8, -0.03, 0}}},
                          system.positions.begin() + first);
        REQUIRE_FALSE(isWidened(system));
        system.topology.intermolecularTerms = {term};
        CHECK(isWidened(system));
        CHECK(length(evaluate(system, Side::Host).forces.back()) > 5e4);
    }
    for (const double radius : {0.1, 1.1}) {
        System system = bare;
        system.topology.positionRestraints = {
            {.atom = first,
             .spring = {.stiffness = {1e5, 0, 0}, .offset = bare.positions[first] + Double3{1, 0, 0}},
             .flatRadius = radius}};
        CHECK(isWidened(system) == (radius < 1));
    }
}

}  // namespace
}  // namespace lockstep::test
