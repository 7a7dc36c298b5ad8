// GROMACS's energy file, in single precision: a header that names the terms, then frames of their values.
#pragma once

#include <string>

#include "app/step/energies.hpp"

namespace lockstep {

std::string encodeEdrHeader(const Energies& energies);

/// Encodes one frame. It holds no sums over the steps before it, so readers average over the frames.
std::string encodeEdrFrame(const Energies& energies, const Dynamics& dynamics);

}  // namespace lockstep
