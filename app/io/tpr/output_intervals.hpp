#pragma once

#include <string>

namespace lockstep {

/// The bytes of a .tpr file that runs as `contents` does, but writes positions and velocities to the .trr
/// file every `interval` steps, and neither forces nor a compressed trajectory. Throws `ExitCode::BadInput`.
std::string tprWithFramesEvery(int interval, std::string contents);

}  // namespace lockstep
