#include "comm/ranks/idle.hpp"

#include <chrono>
#include <cmath>
#include <optional>
#include <thread>

#include "comm/ranks/watchdog.hpp"

namespace lockstep {

void whileOthersSleep(const Communicator& world, const std::function<void(const Communicator&)>& action,
                      int worker) {
    const std::unique_ptr<Communicator> alone = world.split(world.rank());
    const std::unique_ptr<Communicator> untimed = world.split(0);
    untimed->setTimeout(HUGE_VAL);
    std::optional<ProgressHook> sleepBetweenPolls;
    if (world.rank() != worker) {
        sleepBetweenPolls.emplace([&world, sinceStop = Stopwatch()]() mutable {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            if (!Watchdog::own().seesStoppedRank()) {
                sinceStop = {};
            } else if (sinceStop.read() > world.timeout()) {
                throw Watchdog::own().timeoutError(world.timeout(), "the run on one rank",
                                                   ErrorCause::RankStopped);
            }
        });
    }
    untimed->collectively([&] {
        if (world.rank() == worker) {
            action(*alone);
        }
    });
}

}  // namespace lockstep
