// Turns what kernels have recorded into the errors that end a run.
#pragma once

#include <cstdint>

#include "kernels/core/error.hpp"
#include "kernels/core/sums.hpp"
#include "kernels/coupling/pressure_work.hpp"

namespace lockstep {

/// The error for a `fault` that occurred at or before `step`, on the global `atom` counted from 0.
Error errorFrom(const FaultRecord& fault, std::int64_t step, int atom);

// These throw a `CollectiveError`, so every rank must call them with the same arguments.
void requireInRange(const EnergySums& sums, std::int64_t step);
void requireSound(const PressureState& state, double cutoff);

}  // namespace lockstep
