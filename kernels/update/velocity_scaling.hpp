#pragma once

#include "kernels/atoms/atom_view.hpp"

namespace lockstep {

/// What a thermostat multiplies the old velocity and the step's change of velocity by.
struct alignas(8) VelocityScale {
    float old = 1, change = 1;
};

/// A moving box removes a matrix times the velocity.
struct BoxDrag {
    const Triangle<float>* matrix = nullptr;  ///< Null on a step in which the box does not move.
    bool mayShear = false;                    ///< If not, the matrix is diagonal.

    [[nodiscard]] LOCKSTEP_HD Triangle<float> value() const {
        return matrix != nullptr ? *matrix : Triangle<float>{};
    }
};

/// What the thermostat and the barostat do to one step's velocities.
struct VelocityScaling {
    const VelocityScale* scales = nullptr;  ///< By coupling group; null on a step without the thermostat.
    BoxDrag drag;

    [[nodiscard]] LOCKSTEP_HD VelocityScale scaleOf(Velocity velocity) const {
        return scales != nullptr ? scales[velocity.couplingGroup] : VelocityScale{};
    }

    /// `velocity` after a change of `force` times `factor`. It leaves out the drag off the diagonal.
    [[nodiscard]] LOCKSTEP_HD Float3 kicked(Velocity velocity, Float3 force, float factor) const {
        const VelocityScale scale = scaleOf(velocity);
        const Float3 kept =
            multiplyAdd(drag.value().diagonal(), -scale.change, Float3{scale.old, scale.old, scale.old});
        return multiplyAdd(force, factor * scale.change, timesEach(velocity.value, kept));
    }
};

}  // namespace lockstep
