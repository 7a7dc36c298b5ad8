// The JSON report: written for scripts, and read back by tune -from and by lockstep report.
#pragma once

#include "app/report/json.hpp"
#include "app/tune/advice.hpp"

namespace lockstep::tune {

/// The report of one sweep, or for several, a summary with their reports under "sweeps".
std::string reportJson(const std::vector<AssessedSweep>& sweeps);

/// The records within such a report; at least one. Throws `ExitCode::BadInput` for any other JSON.
std::vector<Record> recordsIn(const Json& report);

}  // namespace lockstep::tune
