#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lockstep {

/// Such as "did you mean -nsteps? ", with those of `known` that are nearest. Empty if none is near.
std::string suggestNearest(std::string_view typed, const std::vector<std::string>& known);

}  // namespace lockstep
