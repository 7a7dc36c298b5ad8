// Atoms, molecules and their parameters.
//
// Where a free-energy input makes something differ between its states, the plain field is state A and an
// optional one is state B.
#pragma once

#include <array>
#include <cmath>
#include <cstdint>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "kernels/core/term_kinds.hpp"
#include "kernels/core/vec3.hpp"

namespace lockstep {

struct NonbondedState {
    double charge = 0;
    int type = 0;
};

struct Atom {
    std::string name;
    double mass = 0;  ///< At the first step's lambda; 0 for a virtual site.
    double charge = 0;
    int type = 0;              ///< Row of the Lennard-Jones table.
    int residue = 0;           ///< Index into the molecule's residues.
    double massPerLambda = 0;  ///< Per unit of lambda.
    std::optional<NonbondedState> stateB;

    /// The charge that the ordinary pair and mesh kernels see: zero for a perturbed atom, which has kernels
    /// of its own.
    [[nodiscard]] double plainCharge() const { return stateB ? 0 : charge; }

    [[nodiscard]] NonbondedState in(EndState state) const {
        return state == EndState::B && stateB ? *stateB : NonbondedState{charge, type};
    }
    /// Whether it is perturbed, and charged in either state.
    [[nodiscard]] bool hasPerturbedCharge() const { return stateB && (charge != 0 || stateB->charge != 0); }
};

struct Residue {
    std::string name;
    int number = 1;
};

using TermParameters = std::array<double, kMostTermParameters>;

struct BondedTerm {
    TermKind kind = TermKind::Bond;
    std::array<int, kMostTermAtoms> atoms{};
    TermParameters parameters{};
    std::optional<TermParameters> parametersB;

    [[nodiscard]] bool isChemicalBond() const {
        return kind == TermKind::Bond || kind == TermKind::QuarticBond;
    }
    /// The rest length of a chemical bond.
    [[nodiscard]] double restLength() const {
        return kind == TermKind::Bond ? parameters[0] : std::sqrt(parameters[0]);
    }
    /// The second derivative of a chemical bond's energy at its rest length.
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
    double length = 0;           ///< At the first step's lambda.
    double lengthPerLambda = 0;  ///< Per unit of lambda.
};

/// A rigid water.
struct Settle {
    std::array<int, 3> atoms{};  ///< O, H, H.
    double oxygenHydrogen = 0;
    double hydrogenHydrogen = 0;
};

/// The kinds of virtual site, with their parameters a, b and c. A site is built on atoms i, j, k and l, and
/// ij is the vector from i to j.
enum class SiteKind {
    OnLine,             ///< i + a ij
    OnLineAtDistance,   ///< a nm from i along ij.
    InPlane,            ///< i + a ij + b ik
    InPlaneAtDistance,  ///< b nm from i along ij + a jk.
    InPlaneAtAngle,     ///< a nm from i along ij, and b nm along the part of jk that is normal to ij.
    OutOfPlane,         ///< i + a ij + b ik + c (ij x ik)
    InSpaceAtDistance,  ///< c nm from i along ij + a jk + b jl.
    OnNormal,           ///< c nm from i along (a ik - ij) x (b il - ij).
    Centre,             ///< The weighted mean of any number of atoms, or a copy of one.
};

/// A particle without mass whose position follows from others. It may be built on an earlier site.
struct VirtualSite {
    SiteKind kind = SiteKind::InPlane;
    std::vector<int> atoms;  ///< The site, and then the atoms that it is built on.
    std::array<double, 3> parameters{};
    std::vector<double> weights;  ///< Of a centre's parents. They add up to 1.

    [[nodiscard]] std::span<const int> parents() const { return std::span(atoms).subspan(1); }
};

/// One kind of molecule. Its atom indices count from the molecule's first atom.
struct MoleculeType {
    std::string name;
    std::vector<Atom> atoms;
    std::vector<Residue> residues;
    std::vector<BondedTerm> terms;
    std::vector<Constraint> constraints;
    std::vector<Settle> settles;
    std::vector<VirtualSite> sites;
    /// For each atom, the other atoms that it has no pair term with.
    std::vector<std::vector<int>> exclusions;

    [[nodiscard]] int size() const { return static_cast<int>(atoms.size()); }
    /// The excluded pairs of charges of which one is perturbed. Decoupling excludes a whole molecule from
    /// itself, so they may be beyond any pair list, and are computed as bonded terms.
    [[nodiscard]] std::vector<BondedTerm> perturbedExclusions() const;
};

struct MoleculeBlock {
    int type = 0;
    int count = 0;
};

/// A spring along each axis, to the point at `fraction` of the box vectors plus `offset` nm.
struct RestraintSpring {
    Double3 stiffness, fraction, offset;
    bool operator==(const RestraintSpring&) const = default;
};

struct PositionRestraint {
    int atom = 0;  ///< Global.
    RestraintSpring spring;
    std::optional<RestraintSpring> springB;
    /// Makes the restraint flat-bottomed: the atom is free within this many nm of the point, or outside them
    /// if it is negative. The distance counts only the axes that have a stiffness, which they share. So three
    /// make a sphere, two a cylinder and one a layer. There is no state B.
    std::optional<double> flatRadius;
};

struct LennardJones {
    double c6 = 0, c12 = 0;

    /// About how near a collision of this `energy` brings the two atoms, in nm. 0 if they do not repel.
    [[nodiscard]] double wallRadius(double energy) const;

    /// About the force there.
    [[nodiscard]] double wallForce(double energy) const;
};

/// The `Topology::frozenAxes` of an atom that does not move at all.
constexpr std::uint8_t kFullyFrozen = 7;

/// The molecules of a system and their parameters. Global atom order is block by block, molecule by molecule.
struct Topology {
    std::string name;
    std::vector<MoleculeType> moleculeTypes;
    std::vector<MoleculeBlock> blocks;
    int atomTypes = 0;
    std::vector<LennardJones>
        lennardJonesTable;  ///< `atomTypes` rows, with combination rules already applied.
    double chargeScale14 = 1;
    CorrectionMaps correctionMaps;
    std::vector<BondedTerm> intermolecularTerms;  ///< Between global atoms.
    std::vector<PositionRestraint> positionRestraints;
    std::vector<std::uint8_t> couplingGroups;    ///< Each atom's thermostat group; empty puts all in group 0.
    std::vector<std::uint8_t> momentumGroups;    ///< Likewise for centre-of-mass removal.
    std::vector<std::uint8_t> compressedGroups;  ///< Likewise; a compressed trajectory holds group 0.
    std::vector<std::uint8_t> accelerationGroups;  ///< Likewise.
    std::vector<std::uint8_t>
        frozenAxes;  ///< Of each atom, as bit 0 for x to bit 2 for z; empty freezes none.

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

    /// The atom with a global `index`, which must exist.
    [[nodiscard]] const Atom& atomAt(int index) const {
        const MoleculeBlock* block = blocks.data();
        for (; index >= block->count * moleculeTypes[block->type].size(); ++block) {
            index -= block->count * moleculeTypes[block->type].size();
        }
        return moleculeTypes[block->type].atoms[index % moleculeTypes[block->type].size()];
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
    [[nodiscard]] std::vector<double> atomTypeCounts(EndState state = EndState::A) const;
    /// The Lennard-Jones types that some atom has, in either state.
    [[nodiscard]] std::vector<int> typesInUse() const;

    [[nodiscard]] bool hasCharges() const;
    [[nodiscard]] bool hasPerturbedAtoms() const;
    [[nodiscard]] bool hasPerturbedCharges() const;
    [[nodiscard]] bool hasTerm(TermKind kind) const;
    /// For each atom of `molecule`, those that it has no pair force with. Beyond its exclusions, these are
    /// the atoms that a centre may lie right on without interacting, where a formula would give 0 * infinity.
    [[nodiscard]] std::vector<std::vector<int>> skippedPairsOf(const MoleculeType& molecule) const;
    [[nodiscard]] bool hasHarmonicPositionRestraints() const;
    [[nodiscard]] bool hasFlatBottomedRestraints() const;
    /// Whether a position restraint or an intermolecular term acts on a molecule of this type.
    [[nodiscard]] bool hasOutsideTermsOn(int moleculeType) const;
    /// The number of bonded terms that the ranks must find between them. Position restraints do not count, as
    /// each goes with its atom.
    [[nodiscard]] std::int64_t bondedTermCount() const;
    [[nodiscard]] bool hasBondedTerms() const { return bondedTermCount() > 0 || !positionRestraints.empty(); }
    [[nodiscard]] double totalCharge(EndState state = EndState::A) const;
    [[nodiscard]] double totalMass() const;
    [[nodiscard]] double sumOfSquaredCharges(EndState state = EndState::A) const;
};

}  // namespace lockstep
