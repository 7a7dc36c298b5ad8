// Checks a trajectory interval by interval: it steps from each frame to the next, and compares. Chaos has no
// time to grow, so one wrong step stands out.
#pragma once

#include <string>

#include "app/compare/replay/allowance.hpp"
#include "app/report/verdict.hpp"

namespace lockstep::compare {

struct IntervalResult {
    std::int64_t from = 0, to = 0;
    /// Not there if the interval could not be replayed.
    std::optional<StateGap> gap, limit;
    bool isBoxOff = false;
    bool isOff = false;
    std::string whyUnjudged;  ///< Empty if it is off, or sound.
};

struct OffAtom {
    int atom = 0;  ///< Counted from 0.
    Double3 point;
    double positionGap = 0, velocityGap = 0;
};

struct TrajectoryCheck {
    std::vector<IntervalResult> intervals;
    std::optional<Sensitivity> sensitivity;  ///< The poorest of any interval that was judged.
    // In the first interval that is off.
    std::vector<OffAtom> worstAtoms;  ///< The worst first.
    int atomsOff = 0;                 ///< Those that are beyond the limit for a single atom.

    [[nodiscard]] const IntervalResult* firstOff() const;
    [[nodiscard]] const IntervalResult* firstUnjudged() const;
    /// `Pass` if every interval was judged, and none is off.
    [[nodiscard]] Verdict verdict() const;
    [[nodiscard]] std::string reason() const;
};

/// Why no run of the input can be followed from step `from` to step `to`. Empty if one can.
std::string whyUnfollowable(const System& system, std::int64_t from, std::int64_t to);

class TrajectoryChecker {
public:
    /// `input` and `alone`, which has one rank, must outlive this.
    TrajectoryChecker(const Input& input, const RunRequest& request, const Communicator& alone);

    /// Judges the intervals that `countIntervals` has found in a file. It shows its progress.
    TrajectoryCheck checkFile(const std::filesystem::path& path, const IntervalCount& count,
                              const OutputOptions& output);

    [[nodiscard]] bool usesGpu() const { return stepper_.usesGpu(); }

private:
    void add(const Interval& interval, TrajectoryCheck& check);
    void judge(const Interval& interval, IntervalResult& result, TrajectoryCheck& check);
    [[nodiscard]] bool fitConverges(Replayer& replayer, const CouplingFit& fit, const StateGap& limit) const;

    const Input& input_;
    Stepper stepper_;
    std::vector<double> masses_;
    std::map<std::int64_t, Allowance> allowances_;  ///< By the length of the interval.
};

}  // namespace lockstep::compare
