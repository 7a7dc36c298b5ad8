#pragma once

#include <span>

#include "kernels/coupling/pressure_work.hpp"
#include "kernels/device/host_copy.hpp"
#include "kernels/update/velocity_scaling.hpp"

namespace lockstep {

/// Keeps the barostat on the side of `stream`. Each PP rank has one, and gives it the same integer sums, so
/// all get the same box.
class PressureControl {
public:
    /// `kinetic` is where the two latest half steps' kinetic energies are measured.
    PressureControl(const Stream& stream, const AtomView& atoms, const System& system,
                    std::span<const KineticSum> kinetic);

    void set(const PressureState& state);

    /// Queues the barostat in `stream`, with the sums of `context`, which must be those of the whole system.
    void apply(const Stream& stream, BarostatWork work, const StepContext& context) const;
    /// The same with sums that the host has added up.
    void apply(BarostatWork work, const StepContext& context, const EnergySums& sums);
    /// Queues what a move of the box does to velocities and to frozen atoms.
    void adjustAtoms() const;
    /// For the step in which Parrinello-Rahman's box moves.
    [[nodiscard]] BoxDrag drag() const;

    /// Queues a copy of the state, which `onHost` has once the stream is idle.
    void copyToHost(HostCopy copy) { state_.copyToHost(stream_, copy); }
    [[nodiscard]] const PressureState& onHost(HostCopy copy) const { return state_.onHost(copy).front(); }

private:
    void queue(const Stream& stream, BarostatWork work, const StepContext& context, EnergySums* sums) const;

    const Stream& stream_;
    const AtomView& atoms_;
    const System& system_;
    std::span<const KineticSum> kinetic_;
    CorrectionModel corrections_;
    BufferWithHostCopy<PressureState> state_;
    Buffer<EnergySums> givenSums_;
};

}  // namespace lockstep
