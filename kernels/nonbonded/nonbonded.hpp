#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/nonbonded/row_sum.hpp"

namespace lockstep {

/// Lennard-Jones and short-range Coulomb forces, on the side of `stream`.
class Nonbonded {
public:
    Nonbonded(const Stream& stream, const AtomView& atoms, Region region, const System& system,
              const Grouping& grouping);

    /// Overwrites the pair forces of its region.
    void compute(const Rows& rows, const StepContext& context);

private:
    const Stream& stream_;
    const AtomView& atoms_;
    Buffer<PairShape> shapes_;
    Buffer<PairCoefficients> table_;
    PairInputs inputs_;
};

}  // namespace lockstep
