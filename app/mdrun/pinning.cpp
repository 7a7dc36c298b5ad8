#include "app/mdrun/pinning.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "app/cli/flag_reader.hpp"
#include "app/host/processors.hpp"

namespace lockstep::mdrun {
namespace {

bool asksToPin(const FlagReader& flags) {
    const std::string when = flags.text("pin").value_or("auto");
    const auto isStartOf = [&](std::string_view word) { return word.starts_with(when); };
    if (isStartOf("auto") || isStartOf("off") || when == "no") {
        return false;
    }
    if (!isStartOf("on") && !isStartOf("inherit")) {
        refuse(fmt::format("-pin takes auto, on, inherit or off, not '{}'", when));
    }
    return true;
}

}  // namespace

void pinIfAsked(Job& job) {
    const FlagReader flags(job.options.given);
    const Communicator& world = *job.world;
    bool pins = false;
    std::int64_t offset = 0;
    std::int64_t stride = 0;
    world.collectively([&] {
        pins = asksToPin(flags);
        offset = flags.number("pinoffset", 0).value_or(0);
        stride = flags.number("pinstride", 0).value_or(0);
    });
    if (!pins) {
        return;
    }

    // Ranks that may use the same processors take successive parts of them.
    const std::vector<int> allowed = allowedProcessorsByCore();
    const std::string own = fmt::format("{} {}", hostName(), fmt::join(allowed, ","));
    const std::vector<std::string> all = world.allGatherText(own);
    int threadsBefore = 0;
    int threads = 0;
    for (int rank = 0; rank < world.size(); ++rank) {
        threadsBefore = rank == world.rank() ? threads : threadsBefore;
        threads += all[rank] == own ? job.machine.ranks[rank].threads : 0;
    }
    const auto fits = [&](std::int64_t step) { return offset + (threads - 1) * step < std::ssize(allowed); };
    if (stride == 0) {
        const std::int64_t perCore = std::ssize(allowed) / std::ssize(allowedCores());
        stride = fits(perCore) ? perCore : 1;
    }
    std::vector<int> chosen;
    for (int thread = 0; fits(stride) && thread < job.machine.ranks[world.rank()].threads; ++thread) {
        chosen.push_back(allowed[offset + (threadsBefore + thread) * stride]);
    }
    const int failed = chosen.empty() || !pinThreads(chosen) ? 1 : 0;
    job.notes.push_back(
        std::ranges::max(world.allGather(failed)) > 0
            ? "Not every thread is pinned: the run may not use enough processors for that."
            : fmt::format("Threads are pinned, those of rank 0 to processors {}.", fmt::join(chosen, ",")));
}

}  // namespace lockstep::mdrun
