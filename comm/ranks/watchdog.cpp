#include "comm/ranks/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <condition_variable>
#include <utility>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/shared_memory.hpp"

namespace lockstep {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kHeartbeatSeconds = 0.1;
constexpr int kLongestReportDelay = 2;

/// Seconds on a clock that all processes of a node share.
double now() {
    return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// How long a rank may be stuck before the thread aborts. It exceeds `timeout`, so that a wait that can throw
/// does so first.
double secondsToAbort(double timeout) {
    return std::max(timeout + 2, Watchdog::kLeastSecondsToAbort);
}

/// Sleeps for `seconds` and returns true, or returns false as soon as `stop` is requested.
bool sleepFor(const std::stop_token& stop, double seconds) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, Seconds(seconds), [] { return false; });
    return !stop.stop_requested();
}

}  // namespace

/// What one rank publishes in the node's shared memory. It starts as zeros.
struct Watchdog::Heartbeat {
    std::atomic<double> time;
    std::atomic<bool> isWaiting;
    std::atomic<bool> abortReported;  ///< The whole node uses that of its first rank.
    std::array<std::atomic<char>, 118> paddedLocation;

    [[nodiscard]] std::string location() const {
        const std::string padded(paddedLocation.begin(), paddedLocation.end());
        return padded.substr(0, padded.find('\0'));
    }
};

/// The rank of this node that holds up the others.
struct Watchdog::BlockingRank {
    std::string location;     ///< Empty if there is none.
    bool hasStopped = false;  ///< Otherwise it is busy.
};

double Stopwatch::read() {
    const auto previous = std::exchange(last_, std::chrono::steady_clock::now());
    return seconds_ += std::min(Seconds(last_ - previous).count(), 1.0);
}

Watchdog& Watchdog::own() {
    thread_local Watchdog watchdog;
    return watchdog;
}

Watchdog::WatchdogThread::WatchdogThread(int rank) : thread_(std::bind_front(&Watchdog::watch, &watchdog_)) {
    watchdog_.rank_ = rank;
    watchdog_.reportDelay_ = std::min(rank, kLongestReportDelay);
    watchdog_.step_ = -1;
    watchdog_.notePhase("start-up");
}

Watchdog::WatchdogThread::~WatchdogThread() {
    thread_ = {};
    watchdog_.reportDelay_ = 0;
    shareAbortFlag(nullptr);
    watchdog_.ownHeartbeat_ = nullptr;
    watchdog_.heartbeats_ = {};
}

void Watchdog::WatchdogThread::shareHeartbeats(const Communicator& world) try {
    const int first = world.nodeOf(world.rank());
    const bool isFirst = first == world.rank();
    const std::size_t ranks = world.ranksOnNode();
    const SharedMemory segments = shareMemory(world, Side::Host, isFirst ? ranks * sizeof(Heartbeat) : 0,
                                              isFirst ? std::vector<int>{} : std::vector{first});
    std::unique_lock lock(watchdog_.heartbeatsMutex_);
    heartbeatMemory_ = segments[first];
    watchdog_.heartbeats_ = {reinterpret_cast<Heartbeat*>(segments[first].get()), ranks};
    watchdog_.ownHeartbeat_ = &watchdog_.heartbeats_[world.rankOnNode()];
    lock.unlock();
    watchdog_.rank_ = world.rank();
    watchdog_.publishHeartbeat();
    watchdog_.reportDelay_ = world.ranksOnNode() == world.size() ? 0 : (first == 0 ? 1 : kLongestReportDelay);
    if (!world.ranksAreThreads()) {
        shareAbortFlag(&watchdog_.heartbeats_.front().abortReported);
    }
} catch (const CollectiveError&) {
    return;
}

Watchdog::ScopedTimeout::ScopedTimeout(double timeout, const char* awaited)
    : outerTimeout_(watchdog_.timeout_), outerAwaited_(watchdog_.awaited_) {
    watchdog_.noteProgress();
    watchdog_.awaited_ = awaited;
    watchdog_.timeout_ = timeout;
}

Watchdog::ScopedTimeout::~ScopedTimeout() {
    watchdog_.noteProgress();
    watchdog_.awaited_ = outerAwaited_;
    watchdog_.timeout_ = outerTimeout_;
}

Watchdog::PeriodicCheck::PeriodicCheck(std::function<void()> check) : check_(std::move(check)) {
    const std::scoped_lock lock(watchdog_.checksMutex_);
    next_ = std::exchange(watchdog_.firstCheck_, this);
}

Watchdog::PeriodicCheck::~PeriodicCheck() {
    const std::scoped_lock lock(watchdog_.checksMutex_);
    PeriodicCheck** link = &watchdog_.firstCheck_;
    while (*link != this) {
        link = &(*link)->next_;
    }
    *link = next_;
}

void Watchdog::noteProgress() {
    progressCount_.store(progressCount_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void Watchdog::noteStep(std::int64_t step) {
    step_.store(step, std::memory_order_relaxed);
    noteProgress();
}

void Watchdog::notePhase(const char* literal) {
    phase_.store(literal, std::memory_order_relaxed);
    noteProgress();
}

std::string Watchdog::location() const {
    const std::int64_t step = step_;
    return fmt::format("rank {}{} ({})", rank_.load(), step < 0 ? "" : fmt::format(" at step {}", step),
                       phase_.load());
}

bool Watchdog::seesStoppedRank() const {
    return findBlockingRank(0).hasStopped;
}

TimeoutError Watchdog::timeoutError(double timeout, std::string_view awaited, ErrorCause cause) const {
    const BlockingRank blocking = findBlockingRank(timeout);
    std::string finding;
    if (blocking.location.empty()) {
        // The caller may be the watchdog thread, and this rank must not look stopped meanwhile.
        for (Stopwatch delayed; delayed.read() < reportDelay_; publishHeartbeat()) {
            std::this_thread::sleep_for(Seconds(kHeartbeatSeconds));
        }
    } else {
        finding = fmt::format("{} {}; ", blocking.location,
                              blocking.hasStopped ? "has stopped or died" : "is still busy");
    }
    return {fmt::format("{} waited more than {:g} s for {}; {}-timeout sets the limit", location(), timeout,
                        awaited, finding),
            blocking.hasStopped ? ErrorCause::RankStopped : cause};
}

/// Prefers a rank whose heartbeat is overdue to one that is busy. A rank that is itself waiting never counts.
Watchdog::BlockingRank Watchdog::findBlockingRank(double timeout) const {
    const std::scoped_lock lock(heartbeatsMutex_);
    const double overdue = now() - std::max(timeout / 2, 5 * kHeartbeatSeconds);
    BlockingRank busy;
    for (const Heartbeat& other : heartbeats_) {
        if (&other == ownHeartbeat_ || other.location().empty()) {
            continue;
        }
        if (other.time < overdue) {
            return {other.location(), true};
        }
        if (!other.isWaiting && busy.location.empty()) {
            busy.location = other.location();
        }
    }
    return busy;
}

void Watchdog::publishHeartbeat() const {
    const std::scoped_lock lock(heartbeatsMutex_);
    if (ownHeartbeat_ != nullptr) {
        std::string text = location();
        text.resize(ownHeartbeat_->paddedLocation.size());
        std::ranges::copy(text, ownHeartbeat_->paddedLocation.begin());
        ownHeartbeat_->isWaiting = awaited_ != nullptr;
        ownHeartbeat_->time = now();
    }
}

void Watchdog::runChecks() const {
    const std::scoped_lock lock(checksMutex_);
    for (const PeriodicCheck* check = firstCheck_; check != nullptr; check = check->next_) {
        check->check_();
    }
}

void Watchdog::watch(const std::stop_token& stop) const {
    Stopwatch stuck;
    for (std::uint64_t seen = 0; sleepFor(stop, kHeartbeatSeconds);) {
        publishHeartbeat();
        runChecks();
        const double timeout = timeout_;
        if (const std::uint64_t count = progressCount_; std::exchange(seen, count) != count || timeout == 0) {
            stuck = {};
        } else if (stuck.read() > secondsToAbort(timeout)) {
            const char* awaited = awaited_;
            const TimeoutError error = timeoutError(timeout, awaited != nullptr ? awaited : "its GPU");
            abortAllRanks(error.code(), fmt::format("lockstep: {}\n", error.what()));
        }
    }
}

}  // namespace lockstep
