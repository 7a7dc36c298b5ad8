#pragma once

#include <cstdint>

#include "kernels/core/error.hpp"
#include "kernels/core/sums.hpp"

namespace lockstep {

/// The error for a `fault` that occurred at or before `step`, on the global `atom` counted from 0.
Error errorFrom(const FaultRecord& fault, std::int64_t step, int atom);

}  // namespace lockstep
