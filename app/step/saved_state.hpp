#pragma once

#include <cstdint>
#include <vector>

#include "kernels/coupling/coupling_state.hpp"
#include "kernels/model/snapshot.hpp"
#include "kernels/pairlist/list_plan.hpp"

namespace lockstep {

/// All that a run needs, besides its input, to go on with the same bits in any layout.
///
/// Pair lists depend on the positions at their search, so the state is that of the last search step. A
/// resumed run repeats the steps from there to `reachedStep` without output.
struct SavedState {
    std::int64_t reachedStep = 0;  ///< The first step whose output the resumed run writes.
    Snapshot atoms;                ///< Without forces.
    ListPlan lists;
    std::vector<BathState> baths;  ///< By coupling group.
    BarostatState barostat;
    int widening = 0;  ///< See `AtomView::widening`.
};

}  // namespace lockstep
