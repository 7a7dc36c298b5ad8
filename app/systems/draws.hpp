#pragma once

#include <cstdint>

#include "kernels/core/random.hpp"

namespace lockstep {

/// What a built-in system draws random numbers for. Each value is used as a negative step number, which keeps
/// its random numbers independent of the others' and of the thermostat's.
enum class Draw { Sites = -1, IceAlongX = -2, IceAlongY = -3, Velocities = -4 };

inline Random randomFor(Draw purpose, std::int64_t seed, std::int64_t index = 0) {
    return {seed, static_cast<std::int64_t>(purpose), index};
}

}  // namespace lockstep
