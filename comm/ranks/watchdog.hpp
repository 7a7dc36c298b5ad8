#pragma once

#include <atomic>
#include <chrono>
#include <cstdint>
#include <mutex>
#include <thread>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// A time-out. Its message says where the rank was.
class Stall : public Error {
public:
    explicit Stall(const std::string& message) : Error(ExitCode::RunFailed, message) {}

    /// If so, no transport is at fault, and nothing can be agreed with that rank.
    [[nodiscard]] bool blamesStoppedRank() const;
};

/// Counts seconds, but not those for which the process was suspended.
class Stopwatch {
public:
    double read();

private:
    std::chrono::steady_clock::time_point last_ = std::chrono::steady_clock::now();
    double seconds_ = 0;
};

/// Returns false, at once, when told to stop.
bool sleepFor(const std::stop_token& stop, double seconds);

/// Knows where a rank is, so that a stall can be explained. Its thread posts that on a board which the node's
/// ranks share, and ends the job if the rank is stuck in a call that cannot time out.
class Watchdog {
public:
    /// In seconds, whatever the time-out, because MPI takes its time to start and end.
    static constexpr double kLeastPatience = 10;

    /// That of the calling thread's rank.
    static Watchdog& own();

    /// Keeps watch while it lives. A rank that is alone needs none.
    class WatchdogThread {
    public:
        explicit WatchdogThread(int rank);
        WatchdogThread(const WatchdogThread&) = delete;
        WatchdogThread& operator=(const WatchdogThread&) = delete;
        ~WatchdogThread();

        /// Collective. Without shared memory, each rank knows only of itself.
        void shareBoard(const Communicator& world);

    private:
        Watchdog& watchdog_ = own();
        std::shared_ptr<std::byte> boardMemory_;  ///< Here, because `exit` destroys what is thread-local.
        std::jthread thread_;
    };

    /// While it lives, the job ends if the rank stays in one place for longer than `timeout`, unless that is
    /// 0. `awaited` names what the rank waits for, and must outlive this. It is null for a rank that works
    /// and now and then waits for its GPU.
    class Limit {
    public:
        Limit(double timeout, const char* awaited);
        Limit(const Limit&) = delete;
        Limit& operator=(const Limit&) = delete;
        ~Limit();

    private:
        Watchdog& watchdog_ = own();
        double outerTimeout_;
        const char* outerAwaited_;
    };

    // For the rank's own thread. They cost a few stores.
    void noteRank(int rank) { rank_ = rank; }
    void noteStep(std::int64_t step);
    void notePhase(const char* literal);

    /// Such as "rank 1 at step 20 (Pair search)".
    [[nodiscard]] std::string whereabouts() const;

    /// Whether another rank of this node has not posted lately.
    [[nodiscard]] bool missesRank() const;

    /// The message for a wait that has timed out, with the rank at fault if it is on this node. If not, this
    /// takes a moment, in which a node that knows more can speak.
    [[nodiscard]] std::string explainStall(double timeout, std::string_view awaited) const;

private:
    struct Heartbeat;

    void noteMove();
    void watch(const std::stop_token& stop) const;
    void post() const;
    [[nodiscard]] std::string findCulprit(double timeout) const;

    std::atomic<int> rank_ = 0;
    std::atomic<std::int64_t> step_ = -1;
    std::atomic<const char*> phase_ = "start-up";
    std::atomic<std::uint64_t> moves_ = 0;
    std::atomic<const char*> awaited_ = nullptr;
    std::atomic<double> timeout_ = 0;  ///< 0 is none.
    std::atomic<int> turn_ = 0;        ///< Among those who share no board.

    mutable std::mutex boardMutex_;
    std::span<Heartbeat> board_;
    Heartbeat* ownHeartbeat_ = nullptr;
};

}  // namespace lockstep
