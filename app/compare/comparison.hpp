// What the runs of one input showed, and the verdict that follows.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "app/compare/hash_trace.hpp"
#include "app/compare/paths.hpp"
#include "app/report/verdict.hpp"

namespace lockstep::compare {

/// Where and how a run first differs from its baseline, the run that it must match.
struct Difference {
    StepRange steps;
    std::optional<MessageId> message;  ///< The first that was corrupted or never arrived.
    std::optional<AtomDifference> atoms;
    std::optional<int> rank;           ///< The message's receiver, or else the atom's home rank.
    std::string term;                  ///< The first energy that differs.
    std::string failure;               ///< Why the run did not reach its end.
    bool messagesWereChecked = false;  ///< If so, no `message` means that all arrived intact.
    std::optional<bool> recurred;      ///< Whether a rerun differed too. Empty without a rerun.
    bool baselineVaries = false;       ///< The baseline differs from its own rerun.
};

/// The median and range of repeated measurements.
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
    std::vector<std::string> unavailable;   ///< Why something that was asked for could not run.
    std::vector<std::string> leftOut;       ///< The same for transports that -comm did not name.
    std::vector<std::string> failedProbes;  ///< Transports that delivered wrong data before any run.

    /// `Pass` if all runs match, messages took two or more distinct paths, and nothing is `unavailable`.
    [[nodiscard]] Verdict verdict() const;
    /// The transport whose runs differ at the earliest step; null if none differs.
    [[nodiscard]] const Runs* firstToDiffer() const;
    /// The speed relative to the first transport. Each repeat gives one ratio, so that a drift in the
    /// machine's speed cancels.
    [[nodiscard]] std::optional<Spread> speedUpOf(const Runs& other) const;
};

}  // namespace lockstep::compare
