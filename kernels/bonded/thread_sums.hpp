// What the CPU's two bonded kernels share.
#pragma once

#include <algorithm>
#include <array>
#include <span>

#include "kernels/bonded/bonded_work.hpp"

namespace lockstep {

/// The forces on the atoms of one chunk, which one thread sums.
class ThreadSums {
public:
    /// x, y, z and a spare, which are added as one.
    using Sum [[gnu::vector_size(32)]] = std::int64_t;

    LOCKSTEP_HD ThreadSums(const Chunks& chunks, int chunk)
        : first_(chunks.firstAtomOf(chunk)), count_(chunks.atomsIn(chunk)) {}

    /// For an atom's number as an unsigned word, or a vector of those. The atoms of other chunks share a sum
    /// that is never read.
    template <class Words>
    [[nodiscard]] LOCKSTEP_HD Words indexOf(Words number) const {
        const Words index = number - static_cast<unsigned>(first_);
        const auto elsewhere = static_cast<unsigned>(count_);
        return index < elsewhere ? index : elsewhere;
    }
    LOCKSTEP_HD Sum& operator[](unsigned index) { return sums_[index]; }
    LOCKSTEP_HD void add(int number, FixedForce force) {
        sums_[indexOf<unsigned>(number)] += Sum{force.x, force.y, force.z, 0};
    }

    LOCKSTEP_HD void store(const BondedInputs& inputs) const {
        for (int atom = 0; atom < count_; ++atom) {
            const Sum& sum = sums_[atom];
            inputs.atoms.bondedForce(inputs.chunks.slots[first_ + atom]) = {sum[0], sum[1], sum[2]};
        }
    }

private:
    int first_, count_;
    alignas(32) Sum sums_[Chunks::kMostAtoms + 1]{};
};

/// Computes terms one by one, for the kinds whose formulas take no packs. `sums` may be null.
void computeSingly(const BondedInputs& inputs, std::span<const PackedTerm> terms, ThreadSums& chunkSums,
                   EnergySums* sums);

}  // namespace lockstep
