// The file's table of parameters, and the interaction lists that index it.
#pragma once

#include <array>
#include <vector>

#include "app/io/tpr/decoder.hpp"
#include "app/io/tpr/function_types.hpp"
#include "kernels/model/system.hpp"

namespace lockstep::tpr {

struct ParameterRecord {
    Use use = Use::Refused;
    TermKind kind = TermKind::Count;
    std::array<double, kMostTermParameters>
        values{};  ///< State A in the order and units of `BondedTerm`; zero if refused.
};

struct ForceField {
    std::vector<FunctionType> functions;
    int atomTypes = 0;
    double repulsionPower = 12;
    double chargeScale14 = 1;
    std::vector<ParameterRecord> records;  ///< The first `atomTypes` squared are the non-bonded table.
};

ForceField readForceField(Decoder& in);

/// Reads one list for each function type, over `atoms` atoms, and adds to `molecule` what it can express.
/// Returns the number of entries in each list.
std::vector<int> readInteractionLists(Decoder& in, const ForceField& forceField, int atoms,
                                      MoleculeType& molecule);

}  // namespace lockstep::tpr
