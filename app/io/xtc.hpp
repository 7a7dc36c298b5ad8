#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "kernels/model/snapshot.hpp"

namespace lockstep {

/// One frame of a GROMACS .xtc trajectory, rounded to `precision` steps to the nm. It holds the atoms whose
/// entry in `groups` is 0, or all if there are no entries. Each lies inside the box.
std::string encodeXtcFrame(const Snapshot& snapshot, double time, double precision,
                           std::span<const std::uint8_t> groups);

}  // namespace lockstep
