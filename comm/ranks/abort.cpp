#include "comm/ranks/abort.hpp"

#include <unistd.h>

#include <chrono>
#include <cstdlib>
#include <list>
#include <thread>

#include "comm/ranks/mpi_session.hpp"

namespace lockstep {
namespace {

struct KeptVerdict {
    ExitCode code;
    std::string report;
};

// Global, because signal handlers take no argument.
std::atomic<std::atomic<bool>*> reportedOnNode = nullptr;
std::atomic<const CrashDiagnosis*> currentDiagnosis = nullptr;
std::atomic<const KeptVerdict*> keptVerdict = nullptr;

}  // namespace

Error diagnose(const std::exception& failure) {
    if (dynamic_cast<const std::bad_alloc*>(&failure) == nullptr) {
        return asError(failure);
    }
    return {
        ExitCode::RunFailed,
        "out of host memory. Ask for more (Slurm's --mem, ulimit -v), spread the ranks over more nodes, or "
        "run a smaller system"};
}

void shareAbortFlag(std::atomic<bool>* reported) {
    reportedOnNode = reported;
}

void abortAllRanks(ExitCode code, const std::function<void()>& report) {
    static std::atomic<bool> reportedInProcess = false;
    currentDiagnosis = nullptr;  // MPI_Abort may call exit.
    const KeptVerdict* const kept = keptVerdict;
    std::atomic<bool>* const shared = reportedOnNode;
    if (!report || reportedInProcess.exchange(true) || (shared != nullptr && shared->exchange(true))) {
        std::this_thread::sleep_for(std::chrono::seconds(5));  // The reporting rank aborts this one sooner.
    } else {
        report();
        if (kept != nullptr) {
            [[maybe_unused]] const auto sent = write(STDOUT_FILENO, kept->report.data(), kept->report.size());
        }
    }
    MpiSession::abort(kept != nullptr ? kept->code : code);
}

void keepVerdictDuring(ExitCode verdict, std::string report, const std::function<void()>& trial) {
    // Never freed, because the watchdog's thread or a handler of `exit` may be reading one.
    static auto* const verdicts = new std::list<KeptVerdict>;
    keptVerdict = &verdicts->emplace_back(KeptVerdict{verdict, std::move(report)});
    trial();
    keptVerdict = nullptr;  // Not after an exception, which is on its way to `abortAllRanks`.
}

void abortAllRanks(ExitCode code, const std::string& line) {
    const auto report = [&line] {
        [[maybe_unused]] const auto sent = write(STDERR_FILENO, line.data(), line.size());
    };
    abortAllRanks(code, line.empty() ? std::function<void()>() : report);
}

CrashDiagnosis::CrashDiagnosis(ExitCode code, std::string line) : code_(code), line_(std::move(line)) {
    [[maybe_unused]] static const int registered = std::atexit(abortIfActive);
    currentDiagnosis = this;
    struct sigaction action{};
    action.sa_handler = [](int) { abortIfActive(); };
    for (std::size_t index = 0; index < kSignals.size(); ++index) {
        sigaction(kSignals[index], &action, &previous_[index]);
    }
}

CrashDiagnosis::~CrashDiagnosis() {
    for (std::size_t index = 0; index < kSignals.size(); ++index) {
        sigaction(kSignals[index], &previous_[index], nullptr);
    }
    currentDiagnosis = nullptr;
}

void CrashDiagnosis::abortIfActive() {
    if (const CrashDiagnosis* diagnosis = currentDiagnosis) {
        abortAllRanks(diagnosis->code_, diagnosis->line_);
    }
}

}  // namespace lockstep
