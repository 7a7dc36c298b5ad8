#pragma once

#include "kernels/device/buffer.hpp"
#include "kernels/nonbonded/pair_inputs.hpp"
#include "kernels/pairlist/rows.hpp"

namespace lockstep {

class RowForces;

/// Lennard-Jones and short-range Coulomb forces, on the side of `stream`.
class Nonbonded {
public:
    Nonbonded(const Stream& stream, const AtomView& atoms, Region region, const System& system,
              const Grouping& grouping);
    ~Nonbonded();

    /// After a repartition.
    void findWork();
    // These overwrite the pair forces of its region.
    void compute(const Rows& rows, const StepContext& context);
    void compute(const Tiles& tiles, const StepContext& context);

private:
    const Stream& stream_;
    const AtomView& atoms_;
    Buffer<PairShape> shapes_, placedShapes_;
    Buffer<PairCoefficients> table_;
    PairInputs inputs_;
    std::unique_ptr<RowForces> rowForces_;  ///< Only on the CPU.
};

}  // namespace lockstep
