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
        return kicked(velocity.value, scale.old, scale.change, force, factor);
    }

    /// The same with the parts of a `VelocityScale`. `Real` is a float or a pack of them.
    template <class Real>
    [[nodiscard]] LOCKSTEP_HD Vec3<Real> kicked(Vec3<Real> velocity, Real old, Real change, Vec3<Real> force,
                                                float factor) const {
        const Vec3<Real> kept =
            multiplyAdd(drag.value().diagonal().as<Real>(), -change, Vec3<Real>{old, old, old});
        return multiplyAdd(force, factor * change, timesEach(velocity, kept));
    }
};

}  // namespace lockstep
