#pragma once

#include "app/cli/options.hpp"
#include "app/plan/predict/prediction.hpp"

namespace lockstep::plan {

/// The flags of `plan -predict`.
std::vector<Flag> predictFlags();

/// Nothing without -predict. Runs the input briefly on one rank. Throws `ExitCode::BadInput` for files and
/// flags that allow no prediction.
std::optional<Prediction> predictIfAsked(const Options& options);

}  // namespace lockstep::plan
