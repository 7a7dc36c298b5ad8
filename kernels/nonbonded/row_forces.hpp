#pragma once

#include <vector>

#include "kernels/device/buffer.hpp"
#include "kernels/nonbonded/pair_inputs.hpp"
#include "kernels/pairlist/rows.hpp"
#include "kernels/simd/instruction_set.hpp"
#include "kernels/simd/quad.hpp"

namespace lockstep {

/// A fixed force as x, y, z and a spare, which are added as one.
struct ForceQuad {
    WordQuad words;
};

/// The forces that one thread has summed in this step, by slot. It clears only the blocks of places that its
/// rows reach, so most of its memory is never touched.
class alignas(64) ThreadForces {
public:
    /// Forgets the last step's forces.
    void reset(int slots);

    /// The sums, of which those that the rows from `first` to `end` reach are ready.
    ForceQuad* sumsFor(const Rows& rows, int first, int end, int groupSize);

    /// Null if no row has reached `block`.
    [[nodiscard]] const ForceQuad* sumsWith(int block) const {
        return (blocks_ >> block & 1U) != 0 ? sums_.data() : nullptr;
    }

private:
    Buffer<ForceQuad> sums_;
    std::uint64_t blocks_ = 0;
};

struct RowInputs : PairInputs {
    Rows rows;
    /// `table` again, in the order in which vectors look it up: by own type, then the dispersions or the
    /// repulsions, then the partner's type.
    const float* coefficients;
    int paddedTypes;
    ThreadForces* threads;
};

/// Adds the gentle forces to `threads`, and any others to the output.
template <InstructionSet Set>
void sumRowsInPacks(const RowInputs& inputs);

/// Pair forces on the CPU. Each thread sums by itself, and the sums are added up at the end.
class RowForces {
public:
    RowForces(const std::vector<PairCoefficients>& table, int types);

    /// Overwrites the pair forces of the region of `inputs`.
    void compute(const PairInputs& inputs, const Rows& rows);

private:
    void collect(const RowInputs& inputs) const;

    int paddedTypes_;
    std::vector<float> coefficients_;
    std::vector<ThreadForces> threads_;
};

}  // namespace lockstep
