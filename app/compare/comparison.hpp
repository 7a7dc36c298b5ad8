// What the runs of one input showed, and the verdict that follows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/compare/hash_trace.hpp"
#include "app/compare/paths.hpp"
#include "app/report/verdict.hpp"

namespace lockstep::compare {

struct Difference {
    Bracket bracket;
    std::optional<Delivery> message;  ///< The first that was corrupted or never came.
    std::optional<AtomDifference> atoms;
    std::optional<int> rank;       ///< The message's receiver, or else the rank whose domain holds the atom.
    std::string term;              ///< The first energy that differs.
    std::string failure;           ///< Why the run did not reach its end.
    bool wasAudited = false;       ///< If so and there is no `message`, all arrived as they were sent.
    std::optional<bool> recurred;  ///< In a rerun, if there was one.
    bool baselineVaries = false;   ///< The run that it was judged against differs from its own rerun.
};

struct Spread {
    double median = 0, least = 0, most = 0;

    /// Nothing without values.
    static std::optional<Spread> of(std::vector<double> values);
};

struct Comparison {
    /// All runs over one transport, or on one rank.
    struct Runs {
        std::string name;
        std::optional<std::uint64_t> hash;  ///< Of the final state; of the first run to differ, if one did.
        std::vector<double> nsPerDay;       ///< By repeat.
        std::vector<PathBytes> paths;       ///< Over one run.
        std::optional<Difference> difference;
    };

    Runs reference{"one rank"};
    std::vector<Runs> runs;
    std::optional<RoundingCheck> rounding;  ///< Where the mesh is split, and so only the first step compares.
    std::vector<std::string> obstacles;     ///< What was asked for and could not be run.
    std::vector<std::string> leftOut;       ///< Transports that were not named and cannot be had.
    std::vector<std::string> failedProbes;  ///< Transports that delivered wrong data before any run.

    /// `Pass` takes two distinct paths that agree with the reference, and no obstacle.
    [[nodiscard]] Verdict verdict() const;
    /// Those that differ at the earliest step; null if none do.
    [[nodiscard]] const Runs* firstToDiffer() const;
    /// Over the first transport, repeat by repeat, so that a drift in the machine's speed cancels.
    [[nodiscard]] std::optional<Spread> speedUpOf(const Runs& other) const;
};

}  // namespace lockstep::compare
