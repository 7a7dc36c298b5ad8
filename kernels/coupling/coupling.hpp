#pragma once

#include <functional>
#include <vector>

#include "kernels/coupling/coupling_work.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// Replaces each of a rank's integers by its sum over all ranks that own atoms. Collective.
using SumOverRanks = std::function<void(std::vector<std::int64_t>&)>;

/// Kinetic energy, the thermostat and centre-of-mass removal, on the side of `stream`. With one domain,
/// `sumOverRanks` is empty and the host takes no part.
class Coupling {
public:
    Coupling(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping,
             SumOverRanks sumOverRanks);

    /// Records the kinetic energy of the present velocities as that of half a step before `step`.
    void measureBefore(std::int64_t step);

    /// Queues the thermostat's draw and returns where it leaves each group's factor. Needs
    /// `measureBefore(step)`.
    const VelocityScale* drawVelocityFactors(std::int64_t step);

    void removeMomentum();

    /// The mean of the last two half steps, which must both have been measured. Waits for the stream.
    [[nodiscard]] double kineticEnergy() const;
    /// What the thermostat has added so far. Waits for the stream.
    [[nodiscard]] double thermostatEnergy() const;

private:
    [[nodiscard]] KineticSum* kineticBefore(std::int64_t step) const {
        return kinetic_.data() + (step & 1) * couplingGroups();
    }
    [[nodiscard]] int couplingGroups() const { return static_cast<int>(baths_.size()); }

    [[nodiscard]] Motion motion() const { return {atoms_, masses_.data()}; }
    /// Adds the other ranks' shares to `count` sums.
    template <int Size>
    void pool(Sums<Size>* sums, int count) const;

    const Stream& stream_;
    const AtomView& atoms_;
    SumOverRanks sumOverRanks_;
    std::int64_t seed_;
    Buffer<float> masses_;

    Buffer<Bath> baths_;
    Buffer<KineticSum> kinetic_;  ///< The last two half steps.
    Buffer<VelocityScale> factors_;
    Buffer<double> groupMasses_;
    Buffer<MomentumSum> momenta_;
};

}  // namespace lockstep
