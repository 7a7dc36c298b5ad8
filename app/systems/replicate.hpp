#pragma once

#include "kernels/model/system.hpp"

namespace lockstep {

/// `system` tiled along its box vectors. Its atoms come copy after copy, and all copies feel the same forces.
///
/// Throws `ExitCode::BadInput` if the result is too large, or if a molecule is bonded to its own periodic
/// image along a vector that is tiled.
System replicate(System system, Int3 copies);

}  // namespace lockstep
