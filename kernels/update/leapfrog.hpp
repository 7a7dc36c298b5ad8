#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/update/leapfrog_work.hpp"

namespace lockstep {

/// The constrained leap-frog integrator, on the side of `stream`.
class Leapfrog {
public:
    Leapfrog(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping);

    /// Makes positions, then velocities, obey the constraints.
    void constrainStart(const StepContext& context);

    /// From x(n) and v(n - 1/2) to x(n + 1) and v(n + 1/2), scaling by `velocityFactors` first unless null.
    void step(const StepContext& context, const float* velocityFactors);

private:
    void run(const StepContext& context, const Advance& pass);

    const Stream& stream_;
    const AtomView& atoms_;
    float timeStep_;

    bool constrained_ = false;
    Buffer<ClusterPlan> plans_;
};

}  // namespace lockstep
