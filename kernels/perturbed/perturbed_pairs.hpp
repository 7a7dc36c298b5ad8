#pragma once

#include "kernels/perturbed/perturbed_atoms.hpp"
#include "kernels/perturbed/perturbed_work.hpp"

namespace lockstep {

/// The pairs that `Nonbonded` sees as blanks because one of their atoms is perturbed, on the side of
/// `stream`.
class PerturbedPairs {
public:
    PerturbedPairs(const Stream& stream, const AtomView& atoms, Region region, const System& system,
                   const Grouping& grouping);

    /// After a repartition. Waits for the stream.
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
