#include "kernels/bonded/thread_sums.hpp"

namespace lockstep {

void computeSingly(const BondedInputs& inputs, std::span<const PackedTerm> terms, ThreadSums& chunkSums,
                   EnergySums* sums) {
    // These terms are few, so one kernel serves steps with and without energies.
    EnergySums unused;
    for (const PackedTerm& term : terms) {
        OneTerm<true, ThreadSums, EnergySums>(inputs, term, chunkSums, sums != nullptr ? *sums : unused)
            .compute();
    }
}

}  // namespace lockstep
