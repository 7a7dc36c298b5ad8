// The bytes of a checkpoint. docs/reference.md gives their layout, which every later release must go on
// reading.
#pragma once

#include <string>
#include <string_view>

#include "app/io/checkpoint.hpp"

namespace lockstep {

std::string encodeCheckpoint(const Checkpoint& checkpoint);

/// Check the header, which needs only the first bytes, and decode a whole file. Both throw
/// `ExitCode::BadInput` for another kind of file, and say which kind it is.
void requireCheckpointHeader(std::string_view bytes);
Checkpoint decodeCheckpoint(std::string_view bytes);

}  // namespace lockstep
