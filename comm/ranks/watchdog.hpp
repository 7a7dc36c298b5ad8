// Time-outs: the error that a wait throws, and the thread that ends a job whose rank cannot throw one.
#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <functional>
#include <mutex>
#include <thread>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// The error of a wait that timed out. Its cause is `MessageTimeout`, `Timeout` or `RankStopped`.
class TimeoutError : public Error {
public:
    TimeoutError(const std::string& message, ErrorCause cause) : Error(ExitCode::RunFailed, message, cause) {}
};

/// Counts seconds, leaving out those for which the process was suspended. A gap between two reads counts as
/// at most one second, so read it more often than that.
class Stopwatch {
public:
    double read();

private:
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
    double seconds_ = 0;
};

/// Tracks a rank's step and phase for the message of a time-out. Its thread publishes them as a heartbeat in
/// memory that the node's ranks share, and aborts the job if the rank is stuck in a call that has no
/// time-out.
class Watchdog {
public:
    /// The least time that a blocking call is given, whatever -timeout is, because MPI starts and ends
    /// slowly.
    static constexpr double kLeastSecondsToAbort = 10;

    /// The watchdog of the calling thread's rank.
    static Watchdog& own();

    /// Runs the rank's one watchdog thread while it lives. A job of one rank has none.
    class WatchdogThread {
    public:
        explicit WatchdogThread(int rank);
        WatchdogThread(const WatchdogThread&) = delete;
        WatchdogThread& operator=(const WatchdogThread&) = delete;
        ~WatchdogThread();

        /// Maps the heartbeats of the node's ranks. If memory cannot be shared, time-outs still work but name
        /// no other rank. Collective.
        void shareHeartbeats(const Communicator& world);

    private:
        Watchdog& watchdog_ = own();
        /// Owned here and not by the `Watchdog`, because `exit` destroys thread-local objects.
        std::shared_ptr<std::byte> heartbeatMemory_;
        std::jthread thread_;
    };

    /// A time-out for blocking calls. While it lives, the job is aborted if the rank stays in one step, phase
    /// and wait for longer than `timeout` seconds; 0 means no limit. `awaited` names what the rank waits for,
    /// and must outlive this. It is null for a rank that computes and at times waits for its GPU.
    class ScopedTimeout {
    public:
        ScopedTimeout(double timeout, const char* awaited);
        ScopedTimeout(const ScopedTimeout&) = delete;
        ScopedTimeout& operator=(const ScopedTimeout&) = delete;
        ~ScopedTimeout();

    private:
        Watchdog& watchdog_ = own();
        double outerTimeout_;
        const char* outerAwaited_;
    };

    /// A deadline of the caller's own. While it lives, the watchdog thread calls `check` ten times a second.
    /// `check` must not block or throw; it ends the job with `abortAllRanks`. No call runs after the
    /// destructor.
    class PeriodicCheck {
    public:
        explicit PeriodicCheck(std::function<void()> check);
        PeriodicCheck(const PeriodicCheck&) = delete;
        PeriodicCheck& operator=(const PeriodicCheck&) = delete;
        ~PeriodicCheck();

    private:
        friend class Watchdog;

        Watchdog& watchdog_ = own();
        std::function<void()> check_;
        PeriodicCheck* next_ = nullptr;
    };

    // Only the rank's own thread calls these. Each costs a few stores.
    void noteRank(int rank) { rank_ = rank; }
    void noteStep(std::int64_t step);
    void notePhase(const char* literal);

    /// Where the rank is, such as "rank 1 at step 20 (Pair search)".
    [[nodiscard]] std::string location() const;

    /// Whether the heartbeat of another rank of this node is overdue.
    [[nodiscard]] bool seesStoppedRank() const;

    /// The error for a wait that timed out. It has `cause`, or `RankStopped` if a rank of this node has
    /// stopped. If no rank of this node is stopped or busy, the call takes up to 2 s, so that a node that can
    /// name one reports first.
    [[nodiscard]] TimeoutError timeoutError(double timeout, std::string_view awaited,
                                            ErrorCause cause = ErrorCause::Timeout) const;

private:
    struct Heartbeat;
    struct BlockingRank;

    void noteProgress();
    void watch(const std::stop_token& stop) const;
    void publishHeartbeat() const;
    void runChecks() const;
    [[nodiscard]] BlockingRank findBlockingRank(double timeout) const;

    std::atomic<int> rank_ = 0;
    std::atomic<std::int64_t> step_ = -1;
    std::atomic<const char*> phase_ = "start-up";
    std::atomic<std::uint64_t> progressCount_ = 0;
    std::atomic<const char*> awaited_ = nullptr;
    std::atomic<double> timeout_ = 0;  ///< 0 is none.
    /// In seconds. It staggers the reports of ranks that share no memory, so that usually only one prints.
    std::atomic<int> reportDelay_ = 0;

    mutable std::mutex heartbeatsMutex_;
    std::span<Heartbeat> heartbeats_;  ///< By rank on the node.
    Heartbeat* ownHeartbeat_ = nullptr;

    /// The checks form a linked list, because `exit` would free a container while the thread reads it.
    PeriodicCheck* firstCheck_ = nullptr;
    mutable std::mutex checksMutex_;
};

}  // namespace lockstep
