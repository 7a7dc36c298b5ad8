#pragma once

#include "kernels/collective/collective_force.hpp"
#include "kernels/collective/slab_work.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// GROMACS's `ewald-geometry = 3dc`.
class SlabCorrection final : public CollectiveForce {
public:
    SlabCorrection(const Stream& stream, const AtomView& atoms, const System& system,
                   const Grouping& grouping);

    [[nodiscard]] int mostSums() const override {
        return static_cast<int>(integersOf(moments_.span()).size());
    }
    void measure(const Stream& stream, const StepContext& context, bool searches,
                 const SumOverDomains& sumOverDomains) override;
    void apply(const Stream& stream, const StepContext& context) const override;

private:
    [[nodiscard]] SlabInputs inputsFor(const StepContext& context) const;

    const AtomView& atoms_;
    double coulombFactor_;
    ByEndState netCharges_;
    Buffer<ByEndState> charges_, dipoles_;
    Buffer<DipoleSums> moments_;
};

}  // namespace lockstep
