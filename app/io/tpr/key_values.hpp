#pragma once

#include <map>
#include <string>

#include "app/io/tpr/decoder.hpp"

namespace lockstep::tpr {

/// Numbers and flags by their paths, such as "/applied-forces/colvars/active". A missing one is zero.
using KeyValues = std::map<std::string, double>;

/// Reads one of the self-describing trees in which GROMACS's newer modules keep their settings. Strings are
/// dropped.
KeyValues readKeyValues(Decoder& in);

}  // namespace lockstep::tpr
