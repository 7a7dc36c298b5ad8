// Restraints and intermolecular terms. The fixtures of perturbation_test.cpp compare them with GROMACS.
#include <algorithm>

#include "kernels/core/units.hpp"
#include "tests/physics/invariants.hpp"
#include "tests/physics/samples.hpp"

namespace lockstep::test {
namespace {

constexpr int kWater = 300;  ///< An atom of the solvent.

/// Tethers a solute atom to a fixed point several boxes away, and a solvent atom to one that follows the box.
System tethered(System system) {
    const Double3 farAway = system.box.vectors.rowTimes({3, -2, 1});
    const Double3 fraction = system.box.vectors.inverse().rowTimes(system.positions[kWater]);
    system.topology.positionRestraints = {
        {0, {{1000, 500, 0}, {}, system.positions[0] + farAway + Double3{0.1, -0.2, 0.3}}},
        {kWater, {{300, 300, 800}, fraction, {0, 0.1, -0.1}}}};
    return system;
}

/// Ties the solute to the solvent all over the box.
System linked(System system) {
    for (int atom = 0; atom < 20; ++atom) {
        const int water = kWater + 31 * atom;
        system.topology.intermolecularTerms.push_back(
            {TermKind::HarmonicPotential, {atom, water}, {0.2, 30}});
    }
    system.topology.intermolecularTerms.push_back(
        {TermKind::DihedralRestraint, {7, 4, 0, kWater}, {1, 0.1, 50}});
    return system;
}

std::vector<Double3> addedForces(const System& system, const System& bare, Side side) {
    std::vector<Double3> forces = evaluate(system, side).forces;
    std::ranges::transform(forces, evaluate(bare, side).forces, forces.begin(), std::minus{});
    return forces;
}

double shortestDistance(const System& system, int first, int second) {
    const auto inside = [&](int atom) {
        return system.box.toPoint(system.box.toPosition(system.positions[atom], 0));
    };
    double shortest = HUGE_VAL;
    for (int cell = 0; cell < 125; ++cell) {
        const Int3 shift{cell / 25 - 2, cell / 5 % 5 - 2, cell % 5 - 2};
        shortest = std::min(shortest, length(inside(first) - inside(second) +
                                             system.box.vectors.rowTimes(shift.as<double>())));
    }
    return shortest;
}

TEST_ON_BOTH_SIDES("Position restraints pull solute and solvent to their points", "[restraints]") {
    const System bare = loadFixture("polymer-triclinic");
    const System system = tethered(bare);
    const std::vector<Double3> forces = addedForces(system, bare, side);
    CHECK(length(forces[0] - Double3{100, -100, 0}) < 5e-3);
    CHECK(length(forces[kWater] - Double3{0, 30, -80}) < 5e-3);
    CHECK(std::abs(evaluate(system, side).energies["Position Rest."] - 20.5) < 1e-3);
    checkGradient(system, side, {0, kWater}, forces, {"Position Rest."});
}

TEST_ON_BOTH_SIDES("The virial of position restraints is their response to the box", "[restraints]") {
    const System bare = liquidArgon(500);
    const System system = tethered(bare);
    const double virial = evaluate(system, side).energies.virial[1] - evaluate(bare, side).energies.virial[1];
    checkVirial(system, side, virial, "Position Rest.");
}

TEST_ON_BOTH_SIDES("A dihedral restraint has a flat bottom and is the gradient of its energy",
                   "[restraints]") {
    const System bare = loadFixture("polymer");
    const std::vector<int> atoms{0, 4, 7, 10};
    const auto restrained = [&](double restAngle, double slack) {
        System system = bare;
        system.topology.moleculeTypes.front().terms.push_back(
            {TermKind::DihedralRestraint, {0, 4, 7, 10}, {restAngle, slack, 200}});
        return system;
    };
    for (const double restAngle : {-2.0, 0.0, 2.0}) {
        const System system = restrained(restAngle, 0.1);
        checkGradient(system, side, atoms, addedForces(system, bare, side), {"Dih. Rest."});
    }
    CHECK(evaluate(restrained(0, kPi), side).energies["Dih. Rest."] == 0);
}

TEST_ON_BOTH_SIDES("Intermolecular terms take the nearest image across a triclinic box", "[restraints]") {
    const System bare = loadFixture("polymer-triclinic");
    const System system = linked(bare);
    double wanted = 0;
    std::vector<int> atoms;
    for (const BondedTerm& term : system.topology.intermolecularTerms) {
        if (term.kind == TermKind::HarmonicPotential) {
            wanted += 15 * square(shortestDistance(system, term.atoms[0], term.atoms[1]) - 0.2);
            atoms.push_back(term.atoms[1]);
        }
    }
    CHECK(std::abs(evaluate(system, side).energies["Harmonic Pot."] / wanted - 1) < 1e-5);
    std::erase(atoms, kWater);  // It has the dihedral's force too.
    checkGradient(system, side, atoms, addedForces(system, bare, side), {"Harmonic Pot."});
}

TEST_ON_BOTH_SIDES("Restraints and intermolecular terms keep their bits when divided", "[restraints]") {
    checkSameBitsWhenDivided(linked(tethered(loadFixture("polymer-triclinic"))), side);
}

}  // namespace
}  // namespace lockstep::test
