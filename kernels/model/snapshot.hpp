#pragma once

#include <cstdint>
#include <vector>

#include "kernels/core/box.hpp"
#include "kernels/core/hash.hpp"

namespace lockstep {

/// The exact state at one step, in global atom order.
struct Snapshot {
    std::int64_t step = 0;
    Box box;
    std::vector<Position> positions;
    std::vector<Float3> velocities;  ///< Half a step before the positions.
    std::vector<Float3> forces;      ///< Without constraint forces.

    /// The state hash: of positions, velocities and the box.
    [[nodiscard]] std::uint64_t hash() const {
        Hash hash;
        for (const Position& position : positions) {
            hash.add(Vec3<std::uint32_t>{position.x, position.y, position.z});
        }
        hash.addBytes(std::as_bytes(std::span(velocities)));
        hash.add(box.vectors);
        return hash.value();
    }
};

}  // namespace lockstep
