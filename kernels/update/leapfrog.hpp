#pragma once

#include <array>
#include <vector>

#include "kernels/atoms/atom_sample.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/update/leapfrog_work.hpp"
#include "kernels/update/lincs.hpp"
#include "kernels/update/sites.hpp"

namespace lockstep {

/// The constrained leap-frog integrator, with or without Langevin dynamics, on the side of `stream`.
///
/// Each pass is started and then finished. With several domains, the constraint halo must be exchanged
/// in between, and `lincs()` must have been assigned its fragments.
class Leapfrog {
public:
    Leapfrog(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping);

    /// The passes that make a raw input's positions, then its velocities, obey the constraints.
    [[nodiscard]] std::array<Advance, 2> initialPasses() const;
    /// The passes from x(n) and v(n - 1/2) to x(n + 1) and v(n + 1/2). Queues the spreading of sites' forces.
    [[nodiscard]] std::vector<Advance> passesOfStep(const StepContext& context,
                                                    const VelocityScaling& scaling);
    void startPass(const StepContext& context, const Advance& pass);
    void finishPass();

    /// Rebuilds the virtual sites, as each step does, after the positions or the box changed otherwise.
    void placeSites() { sites_.placeAll(); }

    /// Resizes the sites' buffers after a repartition. May wait for the stream.
    void findWork() { sites_.makeRoom(); }

    /// Queues a copy of each home slot's state and of the force that the next step applies.
    void sample(AtomSample* samples) const;

    [[nodiscard]] Lincs& lincs() { return lincs_; }

private:
    const Stream& stream_;
    const AtomView& atoms_;
    std::int64_t seed_;
    float timeStep_;
    float lambdaPerStep_;
    Freezing freezing_;
    Buffer<Float3> accelerations_;
    Buffer<Friction> friction_;  ///< Empty without Langevin dynamics.

    bool constrained_ = false;
    bool soluteHoldsWater_ = false;  ///< A second kind of rigid water counts as solute.
    Buffer<ConstraintGroupPlan> plans_;
    int mostLeaders_ = 0;  ///< In one group.
    Sites sites_;
    Lincs lincs_;
    // Of the pass that has been started.
    Advance pass_;
    StepContext context_;
};

}  // namespace lockstep
