#pragma once

#include "kernels/perturbed/perturbed_work.hpp"

namespace lockstep {

/// Computes the pairs that have a perturbed atom, on the side of `stream`. `Nonbonded` treats such atoms as
/// fillers.
class PerturbedPairs {
public:
    PerturbedPairs(const Stream& stream, const AtomView& atoms, Region region, const System& system,
                   const Grouping& grouping);

    /// A step's work, for `sumListedPairs`.
    [[nodiscard]] ListedPairs<MixStates> at(const StepContext& context) const;

private:
    const AtomView& atoms_;
    Region region_;
    MixedPotential potential_;
    Buffer<MixedAtom> shapeAtoms_;
    Jagged<ExcludedGroup> exclusions_;
    Buffer<PairState> table_;
    int types_;
};

}  // namespace lockstep
