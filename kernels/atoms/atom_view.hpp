// Per-atom data as kernels see it.
#pragma once

#include <cstdint>

#include "kernels/core/box.hpp"
#include "kernels/core/tally.hpp"
#include "kernels/model/grouping.hpp"

namespace lockstep {

struct alignas(16) Velocity {
    Float3 value;
    std::uint16_t couplingGroup = 0;
    std::uint16_t momentumGroup = 0;
};

/// How a rank stores its groups: the solute, then the solvent, each in spatial order as of the last search.
/// A group's *place* is its index in that order. No result depends on the order, so more groups, such as a
/// neighbour's halo, can follow these without changing a bit.
struct Layout {
    int groupSize = 1;
    int soluteGroups = 0;
    int groups = 0;

    [[nodiscard]] LOCKSTEP_HD int soluteSlots() const { return soluteGroups * groupSize; }
    [[nodiscard]] LOCKSTEP_HD int slots() const { return groups * groupSize; }
};

/// Pointers into the memory of one side. An array that no task on that side uses is null.
struct AtomView {
    Layout layout;
    Metric metric;
    float forceScale = 1;

    GroupIdentity* identities = nullptr;  ///< By place.
    int* places = nullptr;                ///< By global group.

    // By slot. Each task has a force array of its own, so that tasks can run at the same time.
    Position* positions = nullptr;
    Velocity* velocities = nullptr;
    FixedForce* pairForces = nullptr;
    FixedForce* meshForces = nullptr;
    WideForce* bondedForces = nullptr;  ///< Solute slots only.

    /// The sum of all tasks' forces on `slot`, times `forceScale`.
    [[nodiscard]] LOCKSTEP_HD Float3 scaledForce(int slot) const {
        WideForce sum = pairForces[slot].as<std::int64_t>();
        if (meshForces != nullptr) {
            sum += meshForces[slot].as<std::int64_t>();
        }
        if (bondedForces != nullptr && slot < layout.soluteSlots()) {
            sum += bondedForces[slot];
        }
        return sum.as<float>();
    }
};

}  // namespace lockstep
