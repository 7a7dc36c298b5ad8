#include "comm/ranks/idle.hpp"

#include <chrono>
#include <cmath>
#include <optional>
#include <thread>

#include "comm/ranks/progress.hpp"
#include "comm/ranks/watchdog.hpp"

namespace lockstep {

void whileOthersSleep(const Communicator& world, const std::function<void(const Communicator&)>& action) {
    const std::unique_ptr<Communicator> alone = world.split(world.rank());
    const std::unique_ptr<Communicator> patient = world.split(0);
    patient->setTimeout(HUGE_VAL);
    std::optional<Progress> sleepFor;
    if (world.rank() != 0) {
        sleepFor.emplace([&world, missed = Stopwatch()]() mutable {
            std::this_thread::sleep_for(std::chrono::milliseconds(2));
            if (!Watchdog::own().missesRank()) {
                missed = {};
            } else if (missed.read() > world.timeout()) {
                throw Stall(Watchdog::own().explainStall(world.timeout(), "the run on one rank"));
            }
        });
    }
    patient->onRoot([&] { action(*alone); });
}

}  // namespace lockstep
