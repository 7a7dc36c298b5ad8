#include "decomposition/rank_layout.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <string>

#include "kernels/core/error.hpp"

namespace lockstep {
namespace {

/// The most domains along each axis. Thinner ones would work, but would have ever more neighbours for ever
/// fewer atoms.
Int3 mostDomains(const LayoutProblem& problem) {
    if (!problem.undividable.empty()) {
        return {1, 1, 1};
    }
    const auto along = [&](double height) {
        return std::clamp(static_cast<int>(2 * height / problem.cutoff), 1, 1000);
    };
    return {along(problem.heights.x), along(problem.heights.y), along(problem.heights.z)};
}

bool fits(const LayoutProblem& problem, Int3 grid) {
    const Int3 most = mostDomains(problem);
    return grid.x <= most.x && grid.y <= most.y && grid.z <= most.z;
}

/// The share of the box that a domain and its halo cover.
double coverage(const LayoutProblem& problem, Int3 grid) {
    double share = 1;
    for (int axis = 0; axis < 3; ++axis) {
        share *= std::min(1.0, 1.0 / grid[axis] + problem.listRadius / problem.heights[axis]);
    }
    return share;
}

std::string whyImpossible(const LayoutProblem& problem, int ranks, int pmeRanks, std::optional<Int3> grid) {
    if (pmeRanks > 0 && !problem.usesMesh) {
        return "the input does not use PME";
    }

    if (pmeRanks >= ranks) {
        return "no PP rank would be left";
    }
    if (grid && fits(problem, *grid)) {
        return fmt::format("-dd {} {} {} takes {} PP ranks", grid->x, grid->y, grid->z, product(*grid));
    }
    if (!problem.undividable.empty()) {
        return fmt::format("{} need all atoms on one PP rank", problem.undividable);
    }
    const Int3 most = mostDomains(problem);
    return fmt::format(
        "a domain must be at least half as thick as the cut-off of {:g} nm, so this box allows at most {} x "
        "{} x {} domains",
        problem.cutoff, most.x, most.y, most.z);
}

std::vector<RankLayout> layoutsWith(const LayoutProblem& problem, int ranks,
                                    const std::vector<int>& pmeRankCounts) {
    std::vector<RankLayout> layouts;
    for (const int pmeRanks : pmeRankCounts) {
        const std::optional<Int3> grid = bestGrid(problem, ranks - pmeRanks);
        if (grid && (problem.usesMesh || pmeRanks == 0)) {
            layouts.push_back({*grid, pmeRanks});
        }
    }
    return layouts;
}

std::string nearestLayouts(const LayoutProblem& problem, int ranks, int pmeRanks) {
    constexpr std::size_t kShown = 4;
    std::vector<RankLayout> layouts;
    for (int count = 1; count <= 2 * ranks + 1; ++count) {
        const bool splits = problem.usesMesh && pmeRanks > 1 && pmeRanks <= 2 * ranks;
        std::ranges::copy(layoutsWith(problem, count, splits ? std::vector{pmeRanks} : std::vector{0, 1}),
                          std::back_inserter(layouts));
    }
    std::ranges::stable_sort(layouts, {},
                             [&](const RankLayout& layout) { return std::abs(layout.ranks() - ranks); });
    layouts.resize(std::min(kShown, layouts.size()));
    std::ranges::stable_sort(layouts, {}, &RankLayout::ranks);
    std::vector<std::string> texts(layouts.size());
    std::ranges::transform(layouts, texts.begin(), [](const RankLayout& layout) {
        return fmt::format("{} with -npme {}", layout.ranks(), layout.pmeRanks);
    });
    return fmt::format("{}", fmt::join(texts, ", "));
}

}  // namespace

bool hasLargePrimeFactor(int ppRanks) {
    int largest = ppRanks;
    for (int factor = 2; factor * factor <= largest;) {
        largest % factor == 0 ? largest /= factor : ++factor;
    }
    return ppRanks > 12 && std::pow(largest, 3) > std::pow(ppRanks, 2);
}

std::optional<Int3> bestGrid(const LayoutProblem& problem, int ranks) {
    std::optional<Int3> best;
    for (int x = ranks; x >= 1; --x) {
        for (int y = ranks % x == 0 ? ranks / x : 0; y >= 1; --y) {
            // In a tie the first grid wins, so that rounding does not decide.
            const Int3 grid{x, y, ranks / x / y};
            if (product(grid) == ranks && fits(problem, grid) &&
                (!best || coverage(problem, grid) < coverage(problem, *best) * (1 - 1e-6))) {
                best = grid;
            }
        }
    }
    return best;
}

std::vector<RankLayout> validLayouts(const LayoutProblem& problem, int mostRanks) {
    std::vector<RankLayout> layouts;
    for (int ranks = 1; ranks <= mostRanks; ++ranks) {
        std::ranges::copy(
            layoutsWith(problem, ranks, ranks < 8 ? std::vector{0, 1} : std::vector{0, 1, ranks / 4}),
            std::back_inserter(layouts));
    }
    return layouts;
}

RankLayout chooseLayout(const LayoutProblem& problem, int ranks, int pmeRanks, std::optional<Int3> grid) {
    const bool wouldLeavePrime = hasLargePrimeFactor(ranks - 1);
    const std::vector<int> usual = wouldLeavePrime ? std::vector{0, 1} : std::vector{1, 0};
    for (const int separate : pmeRanks < 0 ? usual : std::vector{pmeRanks}) {
        const std::optional<Int3> cells = grid ? grid : bestGrid(problem, ranks - separate);
        if ((separate == 0 || problem.usesMesh) && cells && fits(problem, *cells) &&
            product(*cells) + separate == ranks) {
            return {*cells, separate};
        }
    }
    throw Error(
        ExitCode::BadInput,
        fmt::format("cannot run on {} rank{}{}: {}. The nearest valid rank counts are {}.", ranks,
                    ranks == 1 ? "" : "s", pmeRanks < 0 ? "" : fmt::format(" with -npme {}", pmeRanks),
                    whyImpossible(problem, ranks, pmeRanks, grid), nearestLayouts(problem, ranks, pmeRanks)));
}

}  // namespace lockstep
