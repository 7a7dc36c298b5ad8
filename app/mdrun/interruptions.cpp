#include "app/mdrun/interruptions.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>
#include <csignal>
#include <ctime>

namespace lockstep::mdrun {
namespace {

/// The share of -maxh after which the run stops. The rest is for the last steps and the files.
constexpr double kUsableShare = 0.99;

std::atomic<int> receivedSignal = 0;
std::atomic<std::time_t> firstInterruptSecond = 0;

void onSignal(int number) {
    receivedSignal = number;
    if (number != SIGINT) {
        return;
    }
    // One Ctrl-C can arrive twice in a moment, from the terminal and from a launcher.
    const std::time_t now = std::time(nullptr);
    std::time_t first = 0;
    if (!firstInterruptSecond.compare_exchange_strong(first, now) && now - first > 1) {
        std::signal(SIGINT, SIG_DFL);
        std::raise(SIGINT);
    }
}

}  // namespace

Interruptions::Interruptions(const Options& options, const Communicator& world)
    : options_(options), world_(world), awaitsHalfTime_(options.run.length.resetHalfway) {}

void Interruptions::catchSignals() {
    struct sigaction action{};
    action.sa_handler = onSignal;
    action.sa_flags = SA_RESTART;
    for (const int number : {SIGTERM, SIGINT, SIGUSR1}) {
        sigaction(number, &action, nullptr);
    }
    std::signal(SIGXFSZ, SIG_IGN);  // A file that reaches its limit then fails as on a full disk.
}

Request Interruptions::poll() {
    if (receivedSignal != 0) {
        return Request::Stop;
    }
    if (world_.rank() != 0) {
        return Request::None;  // Only rank 0 reads the clock.
    }
    const Clock::time_point now = Clock::now();
    const auto minutesSince = [&](Clock::time_point then) {
        return std::chrono::duration<double>(now - then).count() / 60;
    };
    if (options_.mostHours && minutesSince(start_) > 60 * kUsableShare * *options_.mostHours) {
        return Request::Stop;
    }
    if (awaitsHalfTime_ && options_.mostHours &&
        minutesSince(start_) > 60 * kUsableShare * *options_.mostHours / 2) {
        awaitsHalfTime_ = false;
        return Request::ResetTimers;
    }
    if (options_.checkpointMinutes && minutesSince(lastSave_) >= *options_.checkpointMinutes) {
        lastSave_ = now;
        return Request::Save;
    }
    return Request::None;
}

std::string Interruptions::explainStop(std::int64_t step) const {
    const int number = std::ranges::max(world_.allGather(receivedSignal.load()));
    if (number == 0) {
        return fmt::format("Step {}: Run time exceeded {:.3f} hours, will terminate the run", step,
                           kUsableShare * options_.mostHours.value_or(0));
    }
    return fmt::format("Received the {} signal, stopping at step {}",
                       number == SIGTERM ? "TERM" : (number == SIGINT ? "INT" : "USR1"), step);
}

}  // namespace lockstep::mdrun
