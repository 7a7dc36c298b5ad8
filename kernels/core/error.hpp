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

/// Why an operation failed, for code that must react to it. Messages are for people, and are never searched.
enum class ErrorCause {
    Other,
    WrongData,       ///< A transport ran, and delivered other bytes than were sent.
    MessageTimeout,  ///< A wait for a message timed out.
    Timeout,         ///< Another wait timed out, such as a collective's.
    RankStopped,     ///< A wait timed out because a rank no longer runs.
};

/// A failure, with a message for the user and the program's exit code.
class Error : public std::runtime_error {
public:
    Error(ExitCode code, const std::string& message, ErrorCause cause = ErrorCause::Other)
        : std::runtime_error(message), code_(code), cause_(cause) {}

    [[nodiscard]] ExitCode code() const { return code_; }
    [[nodiscard]] ErrorCause cause() const { return cause_; }

private:
    ExitCode code_;
    ErrorCause cause_;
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
