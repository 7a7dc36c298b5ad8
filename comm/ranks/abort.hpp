// Aborts a job whose ranks cannot all reach MPI_Finalize, with one message for each node.
#pragma once

#include <array>
#include <atomic>
#include <csignal>
#include <functional>
#include <string>

#include "kernels/core/error.hpp"

namespace lockstep {

/// Converts any exception to an `Error`, as `asError` does, and adds advice if the host is out of memory.
Error diagnose(const std::exception& failure);

/// Ends all ranks with `code`. Only the first caller on a node runs `report`, because later failures usually
/// follow from the first. Any thread or signal handler may call it.
[[noreturn]] void abortAllRanks(ExitCode code, const std::function<void()>& report);
/// The same, but writes `line`, which ends in a newline, to standard error. With an empty `line`, it waits
/// for another rank to report and abort.
[[noreturn]] void abortAllRanks(ExitCode code, const std::string& line);

/// Sets the flag, in the node's shared memory, by which `abortAllRanks` finds the first caller. Null unsets
/// it.
void shareAbortFlag(std::atomic<bool>* reported);

/// Runs `trial`, which tries something that the user did not ask for, after a verdict on the rest. If the job
/// is aborted meanwhile, or for what `trial` throws, the error message is followed by `report` on standard
/// output, and the exit code is `verdict`. For processes only; `trial` must catch every `CollectiveError`.
void keepVerdictDuring(ExitCode verdict, std::string report, const std::function<void()>& trial);

/// While it lives, a crash of any thread, or a library that calls `exit`, aborts all ranks with `code` and
/// `line`. Only one may exist at a time.
class CrashDiagnosis {
public:
    CrashDiagnosis(ExitCode code, std::string line);
    CrashDiagnosis(const CrashDiagnosis&) = delete;
    CrashDiagnosis& operator=(const CrashDiagnosis&) = delete;
    ~CrashDiagnosis();

private:
    static void abortIfActive();

    static constexpr std::array kSignals{SIGSEGV, SIGBUS, SIGABRT};
    std::array<struct sigaction, kSignals.size()> previous_{};
    ExitCode code_;
    std::string line_;
};

}  // namespace lockstep
