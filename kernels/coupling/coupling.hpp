#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/coupling/coupling_work.hpp"
#include "kernels/coupling/thermostat.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// Replaces each of a rank's integers by its sum over all ranks that own atoms. Collective.
using SumOverRanks = std::function<void(std::span<std::int64_t>)>;

/// The kinetic energy at a step, and the energy that the thermostat has added.
struct Kinetics {
    std::vector<KineticSum> halfSteps;  ///< By coupling group: the sum of the two around the step.
    double thermostatEnergy = 0;        ///< What the thermostat has added so far.
};

/// Kinetic energy, the thermostat and centre-of-mass removal, on the side of `stream`. With one domain,
/// `sumOverRanks` is empty and the host takes no part.
class Coupling {
public:
    Coupling(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping,
             SumOverRanks sumOverRanks);

    /// Records the kinetic energy of the present velocities as that of half a step before `step`.
    void measureBefore(std::int64_t step);

    /// Queues the thermostat and returns where it leaves each group's scale. Needs `measureBefore(step)`.
    const VelocityScale* applyThermostat(std::int64_t step, const StepContext& context);

    void removeMomentum(std::int64_t step);
    void scaleVelocities(Double3 factors);
    /// Puts frozen atoms back where they were in the box `before` the present one.
    void holdFrozenAtoms(const Box& before);

    // These wait for the stream.

    /// The kinetic energies around the latest step. Both of its half steps must have been measured.
    [[nodiscard]] Kinetics kinetics() const;
    /// The state before `step`, which needs `measureBefore(step)`.
    [[nodiscard]] std::vector<BathState> save(std::int64_t step) const;
    void restore(std::int64_t step, const std::vector<BathState>& states);

private:
    [[nodiscard]] KineticSum* kineticBefore(std::int64_t step) const {
        return kinetic_.data() + (step & 1) * couplingGroups();
    }
    [[nodiscard]] int couplingGroups() const { return static_cast<int>(baths_.size()); }

    /// With the masses of `step`.
    [[nodiscard]] Motion motionAt(std::int64_t step) const {
        return {atoms_, masses_.data(), system_.lambdasAt(step).changeOf(Lambda::Mass)};
    }
    /// Sums each of `count` sums over all ranks, in place.
    template <int Size>
    void reduce(Sums<Size>* sums, int count) const;

    const Stream& stream_;
    const AtomView& atoms_;
    SumOverRanks sumOverRanks_;
    const System& system_;
    Buffer<Mass<float>> masses_;

    Buffer<Bath> baths_;
    Buffer<BathState> states_;    ///< Their kinetic energies are in `kinetic_` instead.
    Buffer<KineticSum> kinetic_;  ///< The last two half steps.
    Buffer<VelocityScale> scales_;
    Buffer<Mass<double>> groupMasses_;
    Buffer<MomentumSum> momenta_;
};

}  // namespace lockstep
