#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/nonbonded/row_sum.hpp"

namespace lockstep {

/// Lennard-Jones and short-range Coulomb forces, on the side of `stream`.
class Nonbonded {
public:
    Nonbonded(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping,
              Imaging imaging);

    /// Overwrites the pair forces.
    void compute(const Rows& rows, const StepContext& context);

private:
    const Stream& stream_;
    Buffer<PairShape> shapes_;
    Buffer<PairCoefficients> table_;
    PairInputs inputs_;
};

}  // namespace lockstep
