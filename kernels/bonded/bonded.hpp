#pragma once

#include "kernels/bonded/bonded_work.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep {

/// Bonds, angles, dihedrals and 1-4 pairs, on the side of `stream`.
class Bonded {
public:
    Bonded(const Stream& stream, const AtomView& atoms, const System& system, const Grouping& grouping);

    /// Overwrites the bonded forces.
    void compute(const StepContext& context);

private:
    const Stream& stream_;
    AtomView atoms_;
    Buffer<PackedTerm> terms_;
};

}  // namespace lockstep
