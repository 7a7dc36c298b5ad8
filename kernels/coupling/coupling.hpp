#pragma once

#include <functional>
#include <span>
#include <vector>

#include "kernels/coupling/coupling_work.hpp"
#include "kernels/coupling/thermostat.hpp"
#include "kernels/device/host_copy.hpp"

namespace lockstep {

/// Replaces each of a rank's integers by its sum over all ranks that own atoms, in the order of the
/// update's stream. Collective.
using SumOverRanks = std::function<void(std::span<std::int64_t>)>;

/// The kinetic energy at a step, and the energy that the thermostat has added.
struct Kinetics {
    std::vector<KineticSum> halfSteps;  ///< By coupling group: the sum of the two around the step.
    double thermostatEnergy = 0;        ///< What the thermostat has added so far.
};

/// Kinetic energy, the thermostat and centre-of-mass removal, on the side of `stream`.
class Coupling {
public:
    Coupling(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping,
             SumOverRanks sumOverRanks);

    // These two change no velocity, so they may run beside the forces, in another stream of the same side,
    // if there is one domain.

    /// Records the kinetic energy of the present velocities as that of half a step before `step`.
    void measureBefore(const Stream& stream, std::int64_t step);
    /// Queues the thermostat, which fills `scales`. Needs `measureBefore(step)`.
    void applyThermostat(const Stream& stream, std::int64_t step, const StepContext& context);

    /// By coupling group.
    [[nodiscard]] const VelocityScale* scales() const { return scales_.data(); }
    /// Of each coupling group, in the last two half steps that were measured.
    [[nodiscard]] std::span<const KineticSum> kineticSums() const { return kinetic_.span(); }

    void removeMomentum(std::int64_t step);

    /// Queues a copy of what `kinetics` needs. Both half steps of the latest step must have been measured.
    void copyToHost(HostCopy copy);
    /// The kinetic energies around that step, once the stream is idle.
    [[nodiscard]] Kinetics kinetics(HostCopy copy) const;

    // These wait for the stream.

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
    BufferWithHostCopy<BathState> states_;    ///< Their kinetic energies are in `kinetic_` instead.
    BufferWithHostCopy<KineticSum> kinetic_;  ///< The last two half steps.
    Buffer<VelocityScale> scales_;
    Buffer<Mass<double>> groupMasses_;
    Buffer<MomentumSum> momenta_;
};

}  // namespace lockstep
