#pragma once

#include "kernels/core/error.hpp"

namespace lockstep {

enum class Verdict { Pass, Fail, Unavailable };

constexpr const char* nameOf(Verdict verdict) {
    return verdict == Verdict::Pass ? "PASS" : (verdict == Verdict::Fail ? "FAIL" : "UNAVAILABLE");
}

constexpr ExitCode exitCodeOf(Verdict verdict) {
    return verdict == Verdict::Pass ? ExitCode::Success
                                    : (verdict == Verdict::Fail ? ExitCode::Fail : ExitCode::Unavailable);
}

}  // namespace lockstep
