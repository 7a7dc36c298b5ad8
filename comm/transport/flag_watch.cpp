#include "comm/transport/flag_watch.hpp"

#include <fmt/format.h>

#include <atomic>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/watchdog.hpp"

namespace lockstep {
namespace {

void watch(const std::stop_token& stop, const std::vector<FlagWatch::Watched>& flags, const Watchdog* lookout,
           double timeout) {
    std::vector<std::uint64_t> lastCount(flags.size());
    std::vector<Stopwatch> waited(flags.size());
    while (sleepFor(stop, 0.25)) {
        for (std::size_t index = 0; index < flags.size(); ++index) {
            const std::uint64_t count = std::atomic_ref(flags[index].flag->count);
            if (count != lastCount[index] || count >= std::atomic_ref(flags[index].flag->awaited)) {
                lastCount[index] = count;
                waited[index] = {};
            } else if (waited[index].read() > timeout) {
                const std::string awaited = fmt::format("rank {}", flags[index].peer);
                abortAllRanks(ExitCode::RunFailed, fmt::format("lockstep: the GPU of {}\n",
                                                               lookout->explainStall(timeout, awaited)));
            }
        }
    }
}

}  // namespace

FlagWatch::FlagWatch(const Communicator& world, std::vector<Watched> flags)
    : thread_(watch, std::move(flags), &Watchdog::own(), world.timeout()) {}

}  // namespace lockstep
