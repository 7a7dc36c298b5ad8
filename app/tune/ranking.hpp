// From trials to a ranking: verify, then order. Pure functions.
#pragma once

#include <functional>
#include <optional>

#include "app/tune/record.hpp"

namespace lockstep::tune {

/// The least spread that any layout is assumed to have. Speeds within this fraction of each other always tie.
constexpr double kMinimumSpread = 0.02;

/// Why a layout has a place in the ranking or has none. The last three are for layouts that were not
/// launched.
enum class Status {
    Ranked,
    Wrong,
    Unverified,
    Unavailable,
    Failed,
    Hung,
    NoOverlap,
    Pruned,
    Untried,
    CannotRun
};

/// As in the JSON and the CSV.
const char* nameOf(Status status);

/// All trials of one layout by one program.
struct Entry {
    Layout layout;
    Status status = Status::Ranked;
    std::string remark;             ///< How it was verified, or why it is not ranked.
    bool fellBackToStaged = false;  ///< As in the trial that `remark` is about.
    std::vector<double> speeds;     ///< ns/day of one run, in the order of the trials.
    double speed = 0;               ///< Their median.
    double spread = 0;              ///< Their range divided by their median.
    double noise = 0;               ///< The relative uncertainty of `speed`.
    /// The total ns/day of its independent runs per GPU, or per core if the sweep uses no GPU.
    std::optional<double> speedPerUnit;
    /// `speedPerUnit` relative to that of the best single run on the fewest GPUs or cores.
    std::optional<double> efficiency;
    std::optional<double> watts;    ///< Of its GPUs together: the median of the trials that were metered.
    int place = 0;                  ///< From 1. Ties share one.
    const Trial* sample = nullptr;  ///< The first trial that ran. It points into the record.

    [[nodiscard]] bool isRanked() const { return status == Status::Ranked; }
    /// The cost of a simulated nanosecond. Nothing on the CPU, or if the layout is not ranked.
    [[nodiscard]] std::optional<double> gpuHoursPerNs() const;
    /// The GPUs' energy for a simulated nanosecond. Nothing if it was not measured.
    [[nodiscard]] std::optional<double> wattHoursPerNs() const;
};

/// The fastest first, the simplest first within a tie, and those that are not ranked last.
using Ranking = std::vector<Entry>;

/// `values` must not be empty.
double median(std::vector<double> values);

Ranking rank(const Record& record, Program program);

/// Null if the ranking lacks the layout.
const Entry* entryOf(const Ranking& ranking, const Layout& layout);

/// Whether `x` and `y` agree within the noise. They are figures of `a` and `b` that are proportional to
/// speed.
bool isTie(const Entry& a, double x, const Entry& b, double y);

/// The simplest of the entries that tie with the best in `figure`. Entries whose figure is 0 are ignored.
/// Null if none is left.
const Entry* choose(const Ranking& entries, const std::function<double(const Entry&)>& figure);

/// Whether any trial used a GPU. If none did, `speedPerUnit` is per core.
bool usesGpus(const Record& record);

}  // namespace lockstep::tune
