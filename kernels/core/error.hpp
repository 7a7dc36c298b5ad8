#pragma once

#include <new>
#include <stdexcept>
#include <string>

namespace lockstep {

enum class ExitCode {
    Success = 0,
    Fail = 1,         ///< Runs that should agree differ.
    BadInput = 2,     ///< Nothing was run or overwritten.
    Unavailable = 3,  ///< The GPU or transport asked for cannot be had here.
    RunFailed = 4,
};

/// A failure with a message for the user and the exit code that it earns.
class Error : public std::runtime_error {
public:
    Error(ExitCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
    [[nodiscard]] ExitCode code() const { return code_; }

private:
    ExitCode code_;
};

/// Any exception as an `Error`. One from a library means that the run failed.
inline Error asError(const std::exception& failure) {
    if (const auto* error = dynamic_cast<const Error*>(&failure)) {
        return *error;
    }
    const bool outOfMemory = dynamic_cast<const std::bad_alloc*>(&failure) != nullptr;
    return {ExitCode::RunFailed, outOfMemory ? "out of host memory" : failure.what()};
}

}  // namespace lockstep
