#pragma once

#include "app/io/tpr/decoder.hpp"
#include "app/io/tpr/tpr.hpp"

namespace lockstep::tpr {

/// Reads the topology of `atoms` atoms into `file`, with its interaction counts and what it has that is
/// unsupported.
void readTopology(Decoder& in, int atoms, TprFile& file);

}  // namespace lockstep::tpr
