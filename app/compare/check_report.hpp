// What the check of one trajectory found, as text and as JSON.
#pragma once

#include <string>

#include "app/compare/replay/trajectory_check.hpp"
#include "app/report/json.hpp"

namespace lockstep::compare {

/// A table of the intervals that are off or unjudged, and of the worst other one; the atoms that are off; and
/// the size of fault that would have been seen.
std::string describeCheck(const System& system, const TrajectoryCheck& check);

/// Sets the keys `verdict`, `reason`, `first_difference`, `sensitivity` and `intervals`.
void addCheck(const System& system, const TrajectoryCheck& check, Json& json);

}  // namespace lockstep::compare
