// Which layouts are worth a run. Pure functions.
#pragma once

#include <optional>

#include "app/cli/run_request.hpp"
#include "app/tune/record.hpp"
#include "decomposition/rank_layout.hpp"

namespace lockstep::tune {

/// The limits that the input and the user's flags set on the search. A setting without a value is swept.
struct SearchSpace {
    LayoutProblem problem;
    int searchInterval = 100;
    Placement defaultPlacement = Layout().placement;  ///< Where mdrun would put the tasks.
    PlacementRequest fixedPlacement;                  ///< The tasks that the user placed.
    std::vector<TransportKind> transports;            ///< Empty for all.
    std::optional<int> threadRanks, pmeRanks, threadsPerRank;
    std::optional<Int3> grid;
    std::optional<bool> graphs;
    std::optional<std::int64_t> steps;
    int repeats = 3;
};

/// One rank with one GPU's share of the cores. Layouts with the same placement are verified against it.
Layout oneRank(const SearchSpace& space, const Allocation& allocation, const Placement& placement);

/// Why the layout cannot or should not be launched, or empty.
std::string whyPruned(const SearchSpace& space, const Allocation& allocation, const Layout& layout);

/// Whether the user's flags exclude the layout. One rank runs even so, to verify the others.
bool isRuledOut(const SearchSpace& space, const Layout& layout);

/// The layouts to try, the most informative first, pruned ones included. Each stage changes one thing in
/// the fastest layout of the stages before it, so the list's tail changes as trials come in.
std::vector<Layout> candidateLayouts(const SearchSpace& space, const Record& record);

/// The beginning of that list: the few layouts that answer a site's first questions.
std::vector<Layout> essentialLayouts(const SearchSpace& space, const Record& record);

/// GROMACS's fastest layouts so far, each with one change in a setting that only GROMACS is swept in: graphs
/// on several ranks, its NVSHMEM, and -nstlist.
std::vector<Layout> gromacsVariants(const SearchSpace& space, const Record& record);

/// Fills in the record's `skipped` and `referenceLayouts`.
void recordSkippedLayouts(const SearchSpace& space, Record& record);

}  // namespace lockstep::tune
