// The process's environment variables, and what they say of its launcher.
#pragma once

#include <map>
#include <string>

namespace lockstep {

using Environment = std::map<std::string, std::string, std::less<>>;

Environment readEnvironment();

/// Refuses a launcher that does not match the MPI library, and so started several copies of "rank 0 of 1".
void requireMatchingLauncher(int ranks, const Environment& environment);

}  // namespace lockstep
