#pragma once

#include "kernels/nonbonded/pair_inputs.hpp"

namespace lockstep {

/// How a GPU thread fetches the partners of a `RowSum`: one at a time. The CPU has `PackOfEntries` instead.
struct OneEntry {
    using Real = float;
    using Word = std::uint32_t;
    using Fixed = std::int32_t;
    using Tensor = SymmetricTensor;
    static constexpr bool kAlwaysUnrolls = true;

    LOCKSTEP_HD static Word read(const std::uint32_t* entries, int /*count*/) { return readOnce(entries); }
    LOCKSTEP_HD static bool isInUse(int /*count*/) { return true; }

    template <int Size>
    LOCKSTEP_HD static Position positionAt(const Position* positions, int place, int member) {
        return positions[place * Size + member];
    }
    LOCKSTEP_HD static PairShape shapeAt(const PairInputs& inputs, int place) {
        return inputs.shapes[place - inputs.atoms.layout.firstSolute];
    }
    LOCKSTEP_HD static PairCoefficients lookUp(const PairInputs& inputs, int ownType, PairShape partner,
                                               int member) {
        return inputs.table[ownType * inputs.types + partner.types[member]];
    }
};

}  // namespace lockstep
