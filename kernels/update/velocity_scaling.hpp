#pragma once

#include "kernels/atoms/atom_view.hpp"

namespace lockstep {

/// What a thermostat multiplies the old velocity and the step's change of velocity by.
struct alignas(8) VelocityScale {
    float old = 1, change = 1;
};

/// What the thermostat and the barostat do to one step's velocities.
struct VelocityScaling {
    const VelocityScale* scales = nullptr;  ///< By coupling group; null on a step without the thermostat.
    Triangle<float> drag;                   ///< A moving box removes this matrix times the velocity.

    [[nodiscard]] LOCKSTEP_HD VelocityScale scaleOf(Velocity velocity) const {
        return scales != nullptr ? scales[velocity.couplingGroup] : VelocityScale{};
    }

    /// `velocity` after a change of `force` times `factor`. It leaves out the drag off the diagonal.
    [[nodiscard]] LOCKSTEP_HD Float3 kicked(Velocity velocity, Float3 force, float factor) const {
        const VelocityScale scale = scaleOf(velocity);
        const Float3 kept =
            multiplyAdd(drag.diagonal(), -scale.change, Float3{scale.old, scale.old, scale.old});
        return multiplyAdd(force, factor * scale.change, timesEach(velocity.value, kept));
    }
};

}  // namespace lockstep
