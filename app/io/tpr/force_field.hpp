// The file's table of parameters, and the interaction lists that index it.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "app/io/tpr/decoder.hpp"
#include "app/io/tpr/function_types.hpp"
#include "kernels/model/system.hpp"

namespace lockstep::tpr {

struct ParameterRecord {
    Use use = Use::Refused;
    TermKind kind = TermKind::Count;
    /// In the order and units of `BondedTerm`; zero if refused. A type without a state B has state A twice.
    TermParameters stateA{}, stateB{};
};

struct ForceField {
    std::vector<FunctionType> functions;
    int atomTypes = 0;
    double repulsionPower = 12;
    double chargeScale14 = 1;
    std::vector<ParameterRecord> records;  ///< The first `atomTypes` squared are the non-bonded table.
};

ForceField readForceField(Decoder& in);

/// A position restraint as a molecule type has it. Each molecule has its own reference point.
struct RestrainedAtom {
    int atom = 0;
    std::array<Double3, 2> stiffness;  ///< By state.
    std::optional<double> flatRadius;
};

/// What interaction lists hold beyond a `MoleculeType`.
struct ListContents {
    std::vector<int> entries;  ///< By function type.
    std::vector<RestrainedAtom> restrained;
    int missingParents = 0;  ///< Of the last site, while its entries are being read.
};

/// Reads one list for each function type, over `atoms` atoms, and adds to `molecule` what it can express.
ListContents readInteractionLists(Decoder& in, const ForceField& forceField, int atoms,
                                  MoleculeType& molecule);

}  // namespace lockstep::tpr
