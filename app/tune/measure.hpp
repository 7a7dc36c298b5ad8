// Runs a sweep for each input and each build of GROMACS, within one budget.
#pragma once

#include <filesystem>

#include "app/cli/options.hpp"
#include "app/tune/record.hpp"

namespace lockstep::tune {

/// The options as they would be with only one -s or -atoms, for each that was given.
std::vector<Options> optionsOfEachInput(const Options& options);

/// Checks every input and every -gmx before anything is timed. A single sweep keeps its journal in `journal`,
/// and each of several in a file that is named after that one.
std::vector<Record> measure(const Options& options, const std::filesystem::path& journal);

}  // namespace lockstep::tune
