// The kinds of bonded term. kernels/bonded/bonded_formulas.hpp has their formulas.
#pragma once

#include <array>

#include "kernels/core/lambda.hpp"

namespace lockstep {

/// The kinds of bonded term, each with its parameters in order. Angles are in radians.
enum class TermKind {
    Bond,                ///< Rest length, force constant.
    QuarticBond,         ///< GROMOS's: squared rest length, force constant.
    HarmonicPotential,   ///< Like `Bond`, between atoms that are not chemically bonded.
    RestraintPotential,  ///< The two ends of the flat bottom, where it turns linear, force constant.
    Angle,               ///< Rest angle, force constant.
    CosineAngle,         ///< GROMOS's: cosine of the rest angle, force constant.
    RestrictedAngle,     ///< Martini's: rest angle, force constant.
    UreyBradley,         ///< Those of an `Angle`, then of a `Bond` between its ends.
    ProperDihedral,      ///< Phase, force constant, multiplicity.
    RyckaertBellemans,   ///< Six coefficients.
    RestrictedDihedral,  ///< Like `RestrictedAngle`.
    BendingTorsion,      ///< Force constant, five coefficients.
    FourierDihedral,     ///< The same; grompp has converted it.
    HarmonicImproper,    ///< Rest angle, force constant.
    ImproperDihedral,    ///< Like `ProperDihedral`.
    CorrectionMap,       ///< The index of the map.
    Pair14,              ///< C6, C12.
    ChargedPair14,       ///< A factor on the charges' product, the two charges, C6, C12.
    ListedPair,          ///< The two charges, C6, C12.
    DihedralRestraint,   ///< Rest angle, half the width of the flat bottom, force constant.
    PerturbedExclusion,  ///< None. It is in no input; see `MoleculeType::perturbedExclusions`.
    Count
};
constexpr int kTermKinds = static_cast<int>(TermKind::Count);
constexpr int kMostTermAtoms = 5;
constexpr int kMostTermParameters = 6;

/// Where a kind's energy stands in the log, which follows GROMACS's order.
enum class EnergyGroup {
    Bonded,     ///< Under its own name, before the pair terms.
    Pair,       ///< Its kernel adds to the Lennard-Jones and Coulomb terms of pairs.
    Restraint,  ///< Under its own name, after the pair terms.
};

struct TermForm {
    const char* energyName;  ///< GROMACS's.
    int atoms;
    int reals;              ///< Real parameters. One whole number may follow them.
    int leadingAngles = 0;  ///< How many of the first parameters are angles.
    EnergyGroup group = EnergyGroup::Bonded;
};

constexpr TermForm formOf(TermKind kind) {
    constexpr std::array kForms = std::to_array<TermForm>({
        {"Bond", 2, 2},
        {"G96Bond", 2, 2},
        {"Harmonic Pot.", 2, 2},
        {"Restraint Pot.", 2, 4},
        {"Angle", 3, 2, 1},
        {"G96Angle", 3, 2},
        {"Restr. Angles", 3, 2, 1},
        {"U-B", 3, 4, 1},
        {"Proper Dih.", 4, 2, 1},
        {"Ryckaert-Bell.", 4, 6},
        {"Restr. Dih.", 4, 2, 1},
        {"CBT Dih.", 4, 6},
        {"Fourier Dih.", 4, 6},
        {"Improper Dih.", 4, 2, 1},
        {"Per. Imp. Dih.", 4, 2, 1},
        {"CMAP Dih.", 5, 0},
        {"LJ-14", 2, 2, 0, EnergyGroup::Pair},
        {"LJ-14", 2, 5, 0, EnergyGroup::Pair},
        {"LJ (SR)", 2, 4, 0, EnergyGroup::Pair},
        {"Dih. Rest.", 4, 3, 2, EnergyGroup::Restraint},
        {"Coulomb (SR)", 2, 0, 0, EnergyGroup::Pair},
    });
    static_assert(kForms.size() == kTermKinds, "every TermKind needs a row, in the same order");
    return kForms[static_cast<int>(kind)];
}

/// The lambda that mixes the parameters of a term other than a pair.
LOCKSTEP_HD Lambda lambdaOf(TermKind kind) {
    return kind == TermKind::DihedralRestraint || kind == TermKind::RestraintPotential ? Lambda::Restraint
                                                                                       : Lambda::Bonded;
}

}  // namespace lockstep
