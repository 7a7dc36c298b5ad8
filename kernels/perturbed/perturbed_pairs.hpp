#pragma once

#include "kernels/perturbed/perturbed_atoms.hpp"
#include "kernels/perturbed/perturbed_work.hpp"

namespace lockstep {

/// Computes the pairs that have a perturbed atom, on the side of `stream`. `Nonbonded` treats such atoms as
/// fillers.
class PerturbedPairs {
public:
    PerturbedPairs(const Stream& stream, const AtomView& atoms, Region region, const System& system,
                   const Grouping& grouping);

    /// Finds the perturbed atoms after a repartition. Waits for the stream.
    void findAtoms();
    /// Adds to the pair forces of its region, so it must follow `Nonbonded::compute` in the stream.
    void compute(const Rows& rows, const StepContext& context);

private:
    const Stream& stream_;
    const AtomView& atoms_;
    Region region_;
    PerturbedAtoms perturbed_;
    MixedPotential potential_;
    Buffer<MixedAtom> shapeAtoms_;
    Jagged<ExcludedGroup> exclusions_;
    Buffer<PairState> table_;
    int types_;
    Buffer<int> slots_;
    int count_ = 0;
};

}  // namespace lockstep
