#pragma once

#include "kernels/atoms/domain.hpp"

namespace lockstep {

/// A sample of where in the box a list's work is. It stands for `entries` entries, which fall to the domain
/// that holds `corner`.
struct WorkSample {
    Ticks corner;
    float entries = 0;
};

}  // namespace lockstep
