// Which layouts are worth a run. Pure functions.
#pragma once

#include <optional>

#include "app/tune/record.hpp"
#include "decomposition/rank_layout.hpp"

namespace lockstep::tune {

/// What the input and the user's flags leave open. An empty optional is swept.
struct Space {
    LayoutProblem problem;
    int searchInterval = 100;
    Tasks usual;  ///< Where mdrun would put the tasks.
    Words fixedTasks;
    Words transports;  ///< Empty for all.
    std::optional<int> threadRanks, pmeRanks, threadsPerRank;
    std::optional<Int3> grid;
    std::optional<bool> graphs;
    std::optional<std::int64_t> steps;
    int repeats = 3;
};

/// One rank with one GPU's share of the cores. Layouts with the same `tasks` are verified against it.
Layout oneRank(const Space& space, const Site& site, const Tasks& tasks);

/// Why the layout cannot or should not be launched, or empty.
std::string whyPruned(const Space& space, const Site& site, const Layout& layout);

/// Whether the flags rule out a layout that runs all the same, as a yardstick.
bool isRuledOut(const Space& space, const Layout& layout);

/// The layouts to try, the most informative first, pruned ones included. Each stage changes one thing in
/// the fastest layout of the stages before it, so the list's tail changes as trials come in.
std::vector<Layout> proposeLayouts(const Space& space, const Record& record);

/// Fills in the record's `omitted` and `yardsticks`.
void accountForTheRest(const Space& space, Record& record);

}  // namespace lockstep::tune
