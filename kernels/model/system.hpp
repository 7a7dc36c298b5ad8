// A simulation as plain data: what a .tpr file or a built-in system describes.
#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "kernels/core/box.hpp"
#include "kernels/core/term_kinds.hpp"

namespace lockstep {

struct Atom {
    std::string name;
    double mass = 0;
    double charge = 0;
    int type = 0;     ///< Row of the Lennard-Jones table.
    int residue = 0;  ///< Index into the molecule's residues.
};

struct Residue {
    std::string name;
    int number = 1;
};

struct BondedTerm {
    TermKind kind = TermKind::Bond;
    std::array<int, kMostTermAtoms> atoms{};
    std::array<double, kMostTermParameters> parameters{};

    [[nodiscard]] bool isChemicalBond() const {
        return kind == TermKind::Bond || kind == TermKind::QuarticBond;
    }
    /// Of a chemical bond.
    [[nodiscard]] double restLength() const {
        return kind == TermKind::Bond ? parameters[0] : std::sqrt(parameters[0]);
    }
    /// Of a chemical bond: the second derivative of its energy at rest.
    [[nodiscard]] double stiffness() const {
        return kind == TermKind::Bond ? parameters[1] : 2 * parameters[0] * parameters[1];
    }
};

/// CMAP tables, one after another, each of `side` by `side` nodes.
struct CorrectionMaps {
    int side = 0;
    /// The energy and its derivatives per degree: along the first angle, the second and both.
    std::vector<std::array<double, 4>> nodes;
};

struct Constraint {
    std::array<int, 2> atoms{};
    double length = 0;
};

/// A rigid water.
struct Settle {
    std::array<int, 3> atoms{};  ///< O, H, H.
    double oxygenHydrogen = 0;
    double hydrogenHydrogen = 0;
};

/// Atom indices in here count from the molecule's first atom.
struct MoleculeType {
    std::string name;
    std::vector<Atom> atoms;
    std::vector<Residue> residues;
    std::vector<BondedTerm> terms;
    std::vector<Constraint> constraints;
    std::vector<Settle> settles;
    std::vector<std::vector<int>>
        exclusions;  ///< For each atom, the other atoms that it has no pair term with.

    [[nodiscard]] int size() const { return static_cast<int>(atoms.size()); }
};

struct MoleculeBlock {
    int type = 0;
    int count = 0;
};

struct LennardJones {
    double c6 = 0, c12 = 0;
};

/// Global atom order is block by block, molecule by molecule.
struct Topology {
    std::string name;
    std::vector<MoleculeType> moleculeTypes;
    std::vector<MoleculeBlock> blocks;
    int atomTypes = 0;
    std::vector<LennardJones>
        lennardJonesTable;  ///< `atomTypes` rows, with combination rules already applied.
    double chargeScale14 = 1;
    CorrectionMaps correctionMaps;
    std::vector<std::uint8_t> couplingGroups;  ///< Each atom's thermostat group; empty puts all in group 0.
    std::vector<std::uint8_t> momentumGroups;  ///< Likewise for centre-of-mass removal.

    [[nodiscard]] const LennardJones& lennardJones(int a, int b) const {
        return lennardJonesTable[a * atomTypes + b];
    }

    /// Calls `visit(moleculeType, firstAtom)` for every molecule in order.
    template <class Visit>
    void forEachMolecule(const Visit& visit) const {
        int firstAtom = 0;
        for (const MoleculeBlock& block : blocks) {
            for (int copy = 0; copy < block.count; ++copy) {
                visit(moleculeTypes[block.type], firstAtom);
                firstAtom += moleculeTypes[block.type].size();
            }
        }
    }

    /// The sum of `property(atom)` over all atoms.
    template <class Property>
    [[nodiscard]] double sumOverAtoms(const Property& property) const {
        double total = 0;
        for (const MoleculeBlock& block : blocks) {
            for (const Atom& atom : moleculeTypes[block.type].atoms) {
                total += property(atom) * block.count;
            }
        }
        return total;
    }

    /// How many molecules there are of each type.
    [[nodiscard]] std::vector<int> moleculeCounts() const;
    /// How many atoms there are of each Lennard-Jones type.
    [[nodiscard]] std::vector<double> atomTypeCounts() const;
    [[nodiscard]] bool hasCharges() const;
    [[nodiscard]] bool hasTerm(TermKind kind) const;
    [[nodiscard]] std::int64_t bondedTermCount() const;
    [[nodiscard]] bool hasBondedTerms() const { return bondedTermCount() > 0; }
    [[nodiscard]] double totalCharge() const;
    [[nodiscard]] double totalMass() const;
    [[nodiscard]] double sumOfSquaredCharges() const;
};

enum class DispersionCorrection { None, EnergyAndPressure, Energy, AllEnergyAndPressure, AllEnergy };

enum class Switch { None, Force, Potential };

/// Along one axis: a static field, a wave or a Gaussian pulse of one.
struct ElectricField {
    double amplitude = 0;  ///< V/nm
    double frequency = 0;  ///< rad/ps
    double peakTime = 0;
    double width = 0;  ///< ps; 0 is no pulse.

    /// The force on a unit charge, in kJ/mol/nm.
    [[nodiscard]] double forceAt(double time) const;
};

/// The non-bonded potential.
struct Interactions {
    double cutoff = 1;
    std::optional<double> lennardJonesCutoff;  ///< If it is shorter.
    bool shiftLennardJones = true;
    Switch lennardJonesSwitch = Switch::None;
    double switchRadius = 0;
    bool shiftCoulomb = true;
    double coulombFactor = 0;  ///< Coulomb's constant over the relative permittivity.
    DispersionCorrection dispersionCorrection = DispersionCorrection::None;
    bool usesMesh = false;  ///< Particle-mesh Ewald.
    Int3 meshSize;
    int splineOrder = 4;
    double ewaldTolerance = 1e-5;  ///< erfc(beta * cutoff)

    /// Without a mesh, charges have the potential 1/r + k r^2 - c. This is k, which is 0 for a plain cut-off.
    /// With
    /// neither, there are no charges.
    std::optional<double> reactionField;
    std::array<ElectricField, 3> electricField;

    [[nodiscard]] double lennardJonesEnd() const { return lennardJonesCutoff.value_or(cutoff); }
    /// The c of the reaction field.
    [[nodiscard]] double reactionFieldShift() const {
        return shiftCoulomb ? 1 / cutoff + reactionField.value_or(0) * square(cutoff) : 0;
    }
    /// The Ewald splitting parameter, in 1/nm.
    [[nodiscard]] double beta() const;
};

/// What the input asks of the pair list.
struct ListRequest {
    double driftTolerance =
        0.005;  ///< kJ/mol/ps per atom. Unless positive, `radius` and `lifetime` are binding.
    double pressureTolerance = -1;  ///< bar; off unless positive.
    double radius = 0;
    int lifetime = 10;
};

struct CouplingGroup {
    double degreesOfFreedom = 0;
    double temperature = 0;
    double time = -1;  ///< ps; negative leaves the group uncoupled.
};

/// How many steps apart things happen; 0 is never.
struct Intervals {
    int energy = 100;
    int log = 0;
    int positions = 0;
    int velocities = 0;
    int forces = 0;
    int thermostat = 0;
    int momentumRemoval = 0;
};

struct Dynamics {
    std::int64_t firstStep = 0;
    std::int64_t steps = 0;  ///< -1 is unlimited.
    double startTime = 0;
    double timeStep = 0.002;
    bool continuation = true;  ///< If false, the state is constrained and its drift removed before step one.
    std::int64_t seed = 1;
    Intervals intervals;
    std::vector<CouplingGroup> couplingGroups;
    int momentumGroups = 1;

    [[nodiscard]] double degreesOfFreedom() const;
    [[nodiscard]] double timeAt(std::int64_t step) const {
        return startTime + static_cast<double>(step) * timeStep;
    }
};

struct System {
    Topology topology;
    Interactions interactions;
    ListRequest list;
    Dynamics dynamics;
    Box box;
    std::vector<Double3> positions;
    std::vector<Double3> velocities;  ///< Half a step before the positions.

    [[nodiscard]] int atoms() const { return static_cast<int>(positions.size()); }

    /// The external electric force on a unit charge.
    [[nodiscard]] Double3 fieldAt(std::int64_t step) const {
        const auto along = [&](int axis) {
            return interactions.electricField[axis].forceAt(dynamics.timeAt(step));
        };
        return {along(0), along(1), along(2)};
    }

    /// The temperature to size buffers and number ranges for: the highest that is set or that the atoms start
    /// at.
    [[nodiscard]] double expectedTemperature() const;
};

}  // namespace lockstep
