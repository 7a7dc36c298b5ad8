#include "comm/probe/guard.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>
#include <optional>
#include <thread>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/watchdog.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kAfterFailure =
    "Leave it out with -comm. The usual causes are an MPI without working CUDA support, and GPUs that are "
    "hidden from each other, as by Slurm's --gpus-per-task; ask for --gpus-per-node instead";
constexpr std::string_view kAfterHang =
    "Between GPUs the usual cause is an IOMMU or PCIe ACS that intercepts peer access: boot with iommu=pt "
    "and "
    "switch ACS off, or use -comm staged. Between nodes, check the network. -timeout sets the limit";

/// A minute by default. It comes before the time-out of ranks that merely wait for the stuck ones.
double deadlineFor(double timeout) {
    return std::clamp(60.0, 0.1 * timeout, 0.9 * timeout);
}

void leaveUnlessStopped(const std::stop_token& stop, double seconds, const std::string& line) {
    for (Stopwatch waited; sleepFor(stop, 0.1);) {
        if (waited.read() > seconds) {
            abortAllRanks(ExitCode::RunFailed, line);
        }
    }
}

}  // namespace

void guardProbe(const Communicator& world, std::string_view path, const std::vector<int>& peers,
                const std::function<void()>& action) {
    const std::string probe = peers.empty() ? fmt::format("the set-up of {} on rank {}", path, world.rank())
                                            : fmt::format("the probe of {} between rank {} and rank {}", path,
                                                          world.rank(), fmt::join(peers, " or "));
    std::optional<CrashDiagnosis> diagnosis;
    if (!world.ranksAreThreads()) {  // Threads use no library that could be at fault, and share their
                                     // handlers.
        diagnosis.emplace(ExitCode::Unavailable, fmt::format("lockstep: {} crashed, with {}. {}\n", probe,
                                                             Communicator::library(), kAfterFailure));
    }
    const double seconds = peers.empty() ? world.timeout() : deadlineFor(world.timeout());
    const std::jthread watch(leaveUnlessStopped, seconds,
                             fmt::format("lockstep: {} hung for {:g} s. {}\n", probe, seconds, kAfterHang));
    try {
        action();
    } catch (const CollectiveError&) {
        throw;
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("{} failed: {}. {}", probe, error.what(), kAfterFailure));
    }
}

}  // namespace lockstep
