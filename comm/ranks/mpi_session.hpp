#pragma once

#include <optional>

#include "comm/ranks/watchdog.hpp"

namespace lockstep {

// The number of processes and this one's rank, from the launcher's variables. They work before MPI_Init.
int launchedProcesses();
int launchedRank();

/// Starts and ends MPI, which a process can do once.
class MpiSession {
public:
    /// `withGpu` prepares the MPI library for device buffers, where it needs that.
    MpiSession(bool withGpu, double timeout);
    MpiSession(const MpiSession&) = delete;
    MpiSession& operator=(const MpiSession&) = delete;
    ~MpiSession();

    [[nodiscard]] Communicator& world() const { return *world_; }

    /// Ends this process, and all others if MPI has started. For `abortAllRanks`.
    [[noreturn]] static void abort(ExitCode code);

    /// Defers the collective `release` until just before MPI_Finalize, where the latest runs first. It does
    /// not run after `abort`.
    static void releaseAtEnd(std::function<void()> release);

private:
    std::optional<Watchdog::WatchdogThread> watchdogThread_;
    std::unique_ptr<Communicator> world_;
    std::vector<std::function<void()>> postponed_;
};

}  // namespace lockstep
