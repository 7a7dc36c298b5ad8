// The bytes of a checkpoint. docs/reference.md gives their layout, which every later release must go on
// reading.
#pragma once

#include <string>
#include <string_view>

#include "app/io/checkpoint.hpp"

namespace lockstep {

std::string encodeCheckpoint(const Checkpoint& checkpoint);

/// These throw `ExitCode::BadInput`, and say what the file is instead. The first needs only the first bytes.
void requireCheckpointHeader(std::string_view bytes);
Checkpoint decodeCheckpoint(std::string_view bytes);

}  // namespace lockstep
