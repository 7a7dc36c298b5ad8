// The system software that a sweep's results hold for.
#pragma once

#include <map>
#include <string>

#include "app/host/process_runner.hpp"
#include "app/tune/record.hpp"

namespace lockstep::tune {

/// For each part, such as "MPI" or "the GPU driver", a text that changes when that part does. Journals store
/// the names, and notes quote them.
using Software = std::map<std::string, std::string>;

Software surveySoftware(const Setup& setup, ProcessRunner& processes);

}  // namespace lockstep::tune
