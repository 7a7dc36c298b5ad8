// The outcome of a check, as every command reports it.
#pragma once

#include <initializer_list>
#include <optional>
#include <string_view>

#include "kernels/core/error.hpp"

namespace lockstep {

enum class Verdict { Pass, Fail, Unavailable };

constexpr const char* nameOf(Verdict verdict) {
    return verdict == Verdict::Pass ? "PASS" : (verdict == Verdict::Fail ? "FAIL" : "UNAVAILABLE");
}

/// The inverse of `nameOf`. Nothing if no verdict has that name.
constexpr std::optional<Verdict> verdictNamed(std::string_view name) {
    for (const Verdict verdict : {Verdict::Pass, Verdict::Fail, Verdict::Unavailable}) {
        if (name == nameOf(verdict)) {
            return verdict;
        }
    }
    return std::nullopt;
}

constexpr ExitCode exitCodeOf(Verdict verdict) {
    return verdict == Verdict::Pass ? ExitCode::Success
                                    : (verdict == Verdict::Fail ? ExitCode::Fail : ExitCode::Unavailable);
}

}  // namespace lockstep
