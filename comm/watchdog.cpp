#include "comm/watchdog.hpp"

#include <fmt/format.h>

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdlib>
#include <mutex>

namespace lockstep {
namespace {

using Clock = std::chrono::steady_clock;

/// Returns false, at once, when told to stop.
bool nap(const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, std::chrono::milliseconds(250), [] { return false; });
    return !stop.stop_requested();
}

void watch(const std::stop_token& stop, const std::vector<Watchdog::Watched>& flags, int rank,
           double timeout) {
    std::vector<std::uint64_t> lastCount(flags.size());
    std::vector<Clock::time_point> lastSound(flags.size(), Clock::now());
    while (nap(stop)) {
        for (std::size_t index = 0; index < flags.size(); ++index) {
            const std::uint64_t count = std::atomic_ref(flags[index].flag->count);
            if (count != lastCount[index] || count >= std::atomic_ref(flags[index].flag->awaited)) {
                lastCount[index] = count;
                lastSound[index] = Clock::now();
            } else if (std::chrono::duration<double>(Clock::now() - lastSound[index]).count() > timeout) {
                fmt::print(
                    stderr,
                    "lockstep: the GPU of rank {} waited more than {:g} s for rank {}; -timeout sets the "
                    "limit\n",
                    rank, timeout, flags[index].peer);
                std::_Exit(
                    static_cast<int>(ExitCode::RunFailed));  // Only the rank's own thread may call MPI.
            }
        }
    }
}

}  // namespace

Watchdog::Watchdog(const Communicator& world, std::vector<Watched> flags)
    : thread_(watch, std::move(flags), world.rank(), world.timeout()) {}

}  // namespace lockstep
