#include "comm/ranks/watchdog.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <condition_variable>
#include <utility>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/shared_memory.hpp"

namespace lockstep {
namespace {

using Seconds = std::chrono::duration<double>;

constexpr double kPulseSeconds = 0.1;
constexpr std::string_view kStopped = "has stopped or died";

/// On a clock that all processes of a node share.
double now() {
    return Seconds(std::chrono::steady_clock::now().time_since_epoch()).count();
}

/// A wait that can throw should time out first.
double patienceFor(double timeout) {
    return std::max(timeout + 2, Watchdog::kLeastPatience);
}

}  // namespace

/// A rank's line on the board. It starts as zeros.
struct Watchdog::Heartbeat {
    std::atomic<double> time;
    std::atomic<bool> waits;
    std::atomic<bool> spoken;  ///< That of the first post serves the whole node.
    std::array<std::atomic<char>, 118> whereabouts;

    [[nodiscard]] std::string text() const {
        const std::string padded(whereabouts.begin(), whereabouts.end());
        return padded.substr(0, padded.find('\0'));
    }
};

bool Stall::blamesStoppedRank() const {
    return std::string_view(what()).find(kStopped) != std::string_view::npos;
}

double Stopwatch::read() {
    const auto previous = std::exchange(last_, std::chrono::steady_clock::now());
    return seconds_ += std::min(Seconds(last_ - previous).count(), 1.0);
}

bool sleepFor(const std::stop_token& stop, double seconds) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, Seconds(seconds), [] { return false; });
    return !stop.stop_requested();
}

Watchdog& Watchdog::own() {
    thread_local Watchdog lookout;
    return lookout;
}

Watchdog::WatchdogThread::WatchdogThread(int rank) : thread_(std::bind_front(&Watchdog::watch, &watchdog_)) {
    watchdog_.rank_ = watchdog_.turn_ = rank;
    watchdog_.step_ = -1;
    watchdog_.notePhase("start-up");
}

Watchdog::WatchdogThread::~WatchdogThread() {
    thread_ = {};
    watchdog_.turn_ = 0;
    shareAbortFlag(nullptr);
    watchdog_.ownHeartbeat_ = nullptr;
    watchdog_.board_ = {};
}

void Watchdog::WatchdogThread::shareBoard(const Communicator& world) try {
    const int first = world.nodeOf(world.rank());
    const bool isFirst = first == world.rank();
    const std::size_t posts = world.ranksOnNode();
    const SharedMemory pieces = shareMemory(world, Side::Host, isFirst ? posts * sizeof(Heartbeat) : 0,
                                            isFirst ? std::vector<int>{} : std::vector{first});
    std::unique_lock lock(watchdog_.boardMutex_);
    boardMemory_ = pieces[first];
    watchdog_.board_ = {reinterpret_cast<Heartbeat*>(pieces[first].get()), posts};
    watchdog_.ownHeartbeat_ = &watchdog_.board_[world.rankOnNode()];
    lock.unlock();
    watchdog_.rank_ = world.rank();
    watchdog_.post();
    watchdog_.turn_ = world.ranksOnNode() == world.size() ? 0 : (first == 0 ? 1 : 2);
    if (!world.ranksAreThreads()) {
        shareAbortFlag(&watchdog_.board_.front().spoken);
    }
} catch (const CollectiveError&) {
    return;
}

Watchdog::Limit::Limit(double timeout, const char* awaited)
    : outerTimeout_(watchdog_.timeout_), outerAwaited_(watchdog_.awaited_) {
    watchdog_.noteMove();
    watchdog_.awaited_ = awaited;
    watchdog_.timeout_ = timeout;
}

Watchdog::Limit::~Limit() {
    watchdog_.noteMove();
    watchdog_.awaited_ = outerAwaited_;
    watchdog_.timeout_ = outerTimeout_;
}

void Watchdog::noteMove() {
    moves_.store(moves_.load(std::memory_order_relaxed) + 1, std::memory_order_relaxed);
}

void Watchdog::noteStep(std::int64_t step) {
    step_.store(step, std::memory_order_relaxed);
    noteMove();
}

void Watchdog::notePhase(const char* literal) {
    phase_.store(literal, std::memory_order_relaxed);
    noteMove();
}

std::string Watchdog::whereabouts() const {
    const std::int64_t step = step_;
    return fmt::format("rank {}{} ({})", rank_.load(), step < 0 ? "" : fmt::format(" at step {}", step),
                       phase_.load());
}

bool Watchdog::missesRank() const {
    return findCulprit(0).find(kStopped) != std::string::npos;
}

std::string Watchdog::explainStall(double timeout, std::string_view awaited) const {
    std::string culprit = findCulprit(timeout);
    if (culprit.empty()) {
        std::this_thread::sleep_for(std::chrono::seconds(std::min(turn_.load(), 2)));
    }
    return fmt::format("{} waited more than {:g} s for {}; {}-timeout sets the limit", whereabouts(), timeout,
                       awaited, culprit);
}

/// Ranks that wait are only held up. At fault is one that no longer posts, or else one that does not wait.
std::string Watchdog::findCulprit(double timeout) const {
    const std::scoped_lock lock(boardMutex_);
    const double longAgo = now() - std::max(timeout / 2, 5 * kPulseSeconds);
    std::string busy;
    for (const Heartbeat& other : board_) {
        if (&other == ownHeartbeat_ || other.text().empty()) {
            continue;
        }
        if (other.time < longAgo) {
            return fmt::format("{} {}; ", other.text(), kStopped);
        }
        if (!other.waits && busy.empty()) {
            busy = fmt::format("{} is still busy; ", other.text());
        }
    }
    return busy;
}

void Watchdog::post() const {
    const std::scoped_lock lock(boardMutex_);
    if (ownHeartbeat_ != nullptr) {
        std::string text = whereabouts();
        text.resize(ownHeartbeat_->whereabouts.size());
        std::ranges::copy(text, ownHeartbeat_->whereabouts.begin());
        ownHeartbeat_->waits = awaited_ != nullptr;
        ownHeartbeat_->time = now();
    }
}

void Watchdog::watch(const std::stop_token& stop) const {
    Stopwatch still;
    for (std::uint64_t seen = 0; sleepFor(stop, kPulseSeconds);) {
        post();
        const double timeout = timeout_;
        if (const std::uint64_t moves = moves_; std::exchange(seen, moves) != moves || timeout == 0) {
            still = {};
        } else if (still.read() > patienceFor(timeout)) {
            const char* awaited = awaited_;
            abortAllRanks(ExitCode::RunFailed,
                          fmt::format("lockstep: {}\n",
                                      explainStall(timeout, awaited != nullptr ? awaited : "its GPU")));
        }
    }
}

}  // namespace lockstep
