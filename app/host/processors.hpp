// This host, its processors, and those that the process may use.
#pragma once

#include <string>
#include <vector>

namespace lockstep {

std::string hostName();

/// The number of hardware threads on the whole host.
int processingUnits();
/// The number of physical cores on the whole host.
int physicalCores();

/// The hardware threads that this process may run on, in rising order.
std::vector<int> allowedProcessors();

/// One of those hardware threads for each physical core, ordered by socket. That need not be rising order,
/// because some firmware numbers the sockets' cores alternately.
std::vector<int> allowedCores();

/// The allowed hardware threads in the order of those cores, so that those of one core are adjacent.
std::vector<int> allowedProcessorsByCore();

/// Binds the caller's OpenMP threads to one of `processors` each, and returns whether the system let it.
bool pinThreads(const std::vector<int>& processors);

}  // namespace lockstep
