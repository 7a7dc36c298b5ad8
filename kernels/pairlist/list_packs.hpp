// What the CPU's search and pruning are given.
#pragma once

#include "kernels/device/jagged.hpp"
#include "kernels/pairlist/group_cells.hpp"
#include "kernels/pairlist/rows.hpp"
#include "kernels/simd/instruction_set.hpp"

namespace lockstep {

struct SearchInputs {
    AtomView atoms;
    Region region;

    GroupCells::View cells;
    float radius;
    Float3 heights;
    JaggedView<ExcludedGroup> exclusions;  ///< By shape.
    Rows rows;
};

/// A row that outgrows its capacity is counted, but not stored.
template <InstructionSet Set>
void searchInPacks(const SearchInputs& inputs);

struct PruneInputs {
    AtomView atoms;

    float radius;
    Rows outer, inner;
};

/// Copies the entries of `outer` that are within `radius` to `inner`, in order.
template <InstructionSet Set>
void pruneInPacks(const PruneInputs& inputs);

}  // namespace lockstep
