// How a job ends when its ranks cannot leave together.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <functional>
#include <string>

#include "kernels/core/error.hpp"

namespace lockstep {

/// `asError`, with what to do about a lack of memory.
Error diagnose(const std::exception& failure);

/// Ends all ranks with `code`. Of all callers on a node only the first gets to `speak`, because the later
/// ones are its consequences. For any thread, and for signal handlers.
[[noreturn]] void abortAllRanks(ExitCode code, const std::function<void()>& speak);
/// The same, with a whole `line` for standard error. An empty one leaves the word to another rank.
[[noreturn]] void abortAllRanks(ExitCode code, const std::string& line);

/// Gives `abortAllRanks` a flag that the node's processes share. Null takes it back.
void shareAbortFlag(std::atomic<bool>* spoken);

/// While it lives, a crash of any thread ends all ranks with `line`, as does a library that calls `exit`. One
/// may exist at a time.
class CrashDiagnosis {
public:
    CrashDiagnosis(ExitCode code, std::string line);
    CrashDiagnosis(const CrashDiagnosis&) = delete;
    CrashDiagnosis& operator=(const CrashDiagnosis&) = delete;
    ~CrashDiagnosis();

private:
    static void leaveIfAny();

    static constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGABRT};
    std::array<struct sigaction, kSignals.size()> previous_{};
    ExitCode code_;
    std::string line_;
};

}  // namespace lockstep
