#pragma once

#include <array>
#include "kernels/atoms/atom_sample.hpp"

#include "kernels/device/buffer.hpp"
#include "kernels/update/leapfrog_work.hpp"
#include "kernels/update/lincs.hpp"
#include "kernels/update/sites.hpp"

namespace lockstep {

/// The constrained leap-frog integrator, on the side of `stream`.
///
/// A step or a pass is started and then finished. With several domains, the constraint halo must be exchanged
/// in between, and `lincs()` must have been assigned its fragments.
class Leapfrog {
public:
    Leapfrog(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping);

    /// The passes that make a raw input's positions, then its velocities, obey the constraints.
    [[nodiscard]] std::array<Advance, 2> initialPasses() const {
        return {Advance{}, Advance{.driftTime = -timeStep_, .movesPositions = false}};
    }
    void startPass(const StepContext& context, const Advance& pass);
    void finishPass(const StepContext& context);

    /// Rebuilds the virtual sites, as each step does, after the positions or the box changed otherwise.
    void placeSites() { sites_.placeAll(); }

    /// Resizes the sites' buffers after a repartition. May wait for the stream.
    void findWork() { sites_.makeRoom(); }

    /// Queues a copy of each home slot's state and of the force that the next step applies.
    void sample(AtomSample* samples) const;

    /// From x(n) and v(n - 1/2) to x(n + 1) and v(n + 1/2).
    void startStep(const StepContext& context, const VelocityScaling& scaling);
    void finishStep(const StepContext& context);

    [[nodiscard]] Lincs& lincs() { return lincs_; }

private:
    const Stream& stream_;
    const AtomView& atoms_;
    float timeStep_;

    bool constrained_ = false;
    Buffer<ConstraintGroupPlan> plans_;
    Sites sites_;
    Lincs lincs_;
    Advance pass_;  ///< The one that has been started.
};

}  // namespace lockstep
