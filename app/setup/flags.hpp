#pragma once

#include <map>
#include <string>
#include <vector>

namespace lockstep {

/// The flags that were given, by name without dashes. A switch is "true" or "false"; the last of a flag wins.
struct GivenFlags {
    std::map<std::string, std::string, std::less<>> values;
    std::vector<std::string> notes;
};

/// Reads flags in GROMACS's spelling. Throws `ExitCode::BadInput` for unknown and unimplemented ones.
GivenFlags readFlags(const std::vector<std::string>& arguments);

std::string helpText();

}  // namespace lockstep
