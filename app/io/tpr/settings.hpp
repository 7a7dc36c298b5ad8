// Carries the run parameters over to the model.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "app/io/tpr/input_record.hpp"

namespace lockstep::tpr {

/// Completes `system`, which has its topology and box. Throws `ExitCode::BadInput` for values that grompp
/// never writes.
void applySettings(const InputRecord& record, System& system);

/// The main options by name, as `gmx dump` prints them.
std::vector<std::pair<std::string, std::string>> describeSettings(const InputRecord& record);

}  // namespace lockstep::tpr
