#pragma once

#include "app/compare/gromacs_runner.hpp"

namespace lockstep::compare {

struct GromacsVerdict {
    Verdict verdict = Verdict::Unavailable;
    std::string reason;
};

/// Of one run, whatever path it took. A run that GROMACS did not accept is `Unavailable`.
GromacsVerdict judgeGromacsRun(const CheckedRun& run);

/// `Pass` if both runs are sound, and their logs show that only the second took the direct path.
GromacsVerdict judgeGromacs(const CheckedRun& staged, const CheckedRun& direct, const GromacsBuild& build);

}  // namespace lockstep::compare
