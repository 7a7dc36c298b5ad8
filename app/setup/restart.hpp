#pragma once

#include <optional>

#include "app/io/checkpoint.hpp"
#include "app/setup/input.hpp"

namespace lockstep {

/// The checkpoint that -cpi names, if any. Only mdrun lets the file be missing, as a job's first run finds
/// it. Throws `ExitCode::BadInput` unless it is sound and belongs to `input`.
std::optional<Checkpoint> loadCheckpoint(const Options& options, const Input& input);

}  // namespace lockstep
