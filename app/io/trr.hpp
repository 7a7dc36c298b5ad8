#pragma once

#include <string>

#include "kernels/model/snapshot.hpp"

namespace lockstep {

struct FrameContents {
    bool positions = false, velocities = false, forces = false;
};

/// One single-precision frame of a GROMACS .trr trajectory. Each atom lies inside the box.
std::string encodeTrrFrame(const Snapshot& snapshot, double time, double lambda, FrameContents contents);

}  // namespace lockstep
