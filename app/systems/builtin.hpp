#pragma once

#include <cstdint>
#include <string_view>

#include "kernels/model/system.hpp"

namespace lockstep {

/// Builds `argon`, `water` or `polymer` with as nearly `atoms` atoms as whole molecules allow, at liquid
/// density. The same arguments give the same system. Throws `ExitCode::BadInput` for another name or an
/// impossible size.
System buildSystem(std::string_view name, int atoms, std::int64_t seed);

}  // namespace lockstep
