// GROMACS's function types: the kinds of interaction, each with its own list in every molecule.
#pragma once

#include <string_view>
#include <vector>

#include "kernels/model/topology.hpp"

namespace lockstep::tpr {

/// How Lockstep treats a function type.
enum class Use {
    Refused,
    Omissible,   ///< Refused too, but a restraint without which the molecule holds together.
    Obsolete,    ///< Old files list these even though they are switched off.
    Connection,  ///< A chemical bond with no force.
    Term,        ///< A `BondedTerm`.
    LennardJones,
    Constraint,
    Settle,
    Site,
    CentrePart,  ///< One parent of a site at the centre of many atoms.
    PositionRestraint,
    FlatBottom,  ///< A flat-bottomed position restraint.
};

struct FunctionType {
    std::string_view name;  ///< GROMACS's.
    std::string_view description;
    int atoms = 0;  ///< In each list entry; 0 if the list is always empty.
    int reals = 0;  ///< In a parameter record.
    int ints = 0;   ///< Likewise. They follow the reals, except in a `CentrePart` or `FlatBottom`.
    Use use = Use::Refused;
    int since = 0;                      ///< The first tpx version to have it.
    TermKind kind = TermKind::Count;    ///< Of a `Term`.
    SiteKind site = SiteKind::InPlane;  ///< Of a `Site`.
};

/// The types of one tpx version, indexed by the codes that its files use.
std::vector<FunctionType> functionTypesOf(int version);

}  // namespace lockstep::tpr
