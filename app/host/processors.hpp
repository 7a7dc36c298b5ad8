// This host, its processors, and those that the process may use.
#pragma once

#include <string>
#include <vector>

namespace lockstep {

std::string hostName();

/// Hardware threads, on the whole host.
int processingUnits();
int physicalCores();

/// The hardware threads that this process may run on, in rising order.
std::vector<int> allowedProcessors();

}  // namespace lockstep
