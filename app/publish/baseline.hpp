// What changed between two sets of results. Pure functions.
#pragma once

#include "app/publish/results.hpp"

namespace lockstep::publish {

struct Change {
    enum class Kind {
        Software,  ///< Another GPU, driver, MPI or GROMACS.
        Verdict,   ///< A verdict changed, and it was not a PASS.
        Faster,
        NotMeasured,  ///< A layout of the baseline was not timed again.
        Slower,       ///< This and the next two are regressions.
        Broken,       ///< A layout that ran no longer does, or a check has begun to FAIL.
        LostPass      ///< Also if the check was not run again.
    };
    Kind kind = Kind::Software;
    std::string text;

    [[nodiscard]] bool isRegression() const { return kind >= Kind::Slower; }
};

const char* nameOf(Change::Kind kind);

struct Changes {
    std::vector<Change> changes;
    int comparedChecks = 0, comparedTimings = 0;

    /// FAIL for a regression, and UNAVAILABLE if there was nothing to compare.
    [[nodiscard]] Verdict verdict() const;
};

/// Compares every verdict, and the speed of each layout that led in the baseline. A release of GROMACS that
/// is gone is compared with the newest that was added. `leastNoise` is a fraction of the speed.
Changes changesSince(const Results& baseline, const Results& now, double leastNoise);

}  // namespace lockstep::publish
