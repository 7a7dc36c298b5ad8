#pragma once

#include "kernels/nonbonded/dispersion_work.hpp"

namespace lockstep {

/// The pairs' part of LJ-PME, on the side of `stream`. It has a kernel of its own, so that other inputs pay
/// nothing for it.
class DispersionPairs {
public:
    DispersionPairs(const Stream& stream, const AtomView& atoms, Region region, const System& system,
                    const Grouping& grouping);

    /// A step's work, for `sumListedPairs`.
    [[nodiscard]] ListedPairs<RemoveMeshDispersion> at(const StepContext& context) const;

private:
    const AtomView& atoms_;
    Region region_;
    EwaldFit share_;
    float cutoffSquared_;
    float shift_ = 0;
    Buffer<DispersionCharge> charges_;
    Jagged<ExcludedGroup> exclusions_;
};

}  // namespace lockstep
