#include "comm/probe/guard.hpp"

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <optional>
#include <string_view>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/watchdog.hpp"

namespace lockstep {
namespace {

constexpr std::string_view kAfterFailure =
    "Leave it out with -comm. The usual causes are an MPI without working CUDA support, and GPUs that are "
    "hidden from each other, as by Slurm's --gpus-per-task; ask for --gpus-per-node instead";
constexpr std::string_view kAfterHang =
    "Between GPUs the usual cause is an IOMMU or PCIe ACS that intercepts peer access: boot with iommu=pt "
    "and switch ACS off, or use -comm staged. Between nodes, check the network. -timeout sets the limit";

/// A probe's deadline in seconds: a minute by default. It is shorter than `timeout`, so that the stuck ranks
/// report before those that only wait for them.
double deadlineFor(double timeout) {
    return std::clamp(60.0, 0.1 * timeout, 0.9 * timeout);
}

/// The state of the `HostAccessGuard`. It is global because a signal handler reads it.
struct GuardedRange {
    std::byte* firstPage = nullptr;
    std::size_t length = 0;
    struct sigaction previous{};
    volatile std::sig_atomic_t touched = 0;
};
GuardedRange guardedRange;

void onFault(int /*signal*/, siginfo_t* details, void* /*context*/) {
    const auto* address = static_cast<std::byte*>(details->si_addr);
    if (address < guardedRange.firstPage || address >= guardedRange.firstPage + guardedRange.length) {
        // Outside the guarded range: the access is repeated under the previous handler.
        sigaction(SIGSEGV, &guardedRange.previous, nullptr);
        return;
    }
    if (guardedRange.touched != 0 ||
        mprotect(guardedRange.firstPage, guardedRange.length, PROT_READ | PROT_WRITE) != 0) {
        constexpr std::string_view kDiagnosis =
            "lockstep: this MPI library is not CUDA-aware; use -comm staged\n";
        [[maybe_unused]] const auto written = write(STDERR_FILENO, kDiagnosis.data(), kDiagnosis.size());
        _exit(static_cast<int>(ExitCode::Unavailable));
    }
    guardedRange.touched = 1;
}

}  // namespace

void guardProbe(const Communicator& world, std::string_view path, const std::vector<int>& peers,
                const std::function<void()>& action) {
    const std::string probe = peers.empty() ? fmt::format("the set-up of {} on rank {}", path, world.rank())
                                            : fmt::format("the probe of {} between rank {} and rank {}", path,
                                                          world.rank(), fmt::join(peers, " or "));
    std::optional<CrashDiagnosis> diagnosis;
    // Thread ranks call no MPI that could crash, and would overwrite each other's signal handlers.
    if (!world.ranksAreThreads()) {
        diagnosis.emplace(ExitCode::Unavailable, fmt::format("lockstep: {} crashed, with {}. {}\n", probe,
                                                             Communicator::library(), kAfterFailure));
    }
    const double seconds = peers.empty() ? world.timeout() : deadlineFor(world.timeout());
    const std::string hung = fmt::format("lockstep: {} hung for {:g} s. {}\n", probe, seconds, kAfterHang);
    const Watchdog::PeriodicCheck deadline([&hung, seconds, waited = Stopwatch()]() mutable {
        if (waited.read() > seconds) {
            abortAllRanks(ExitCode::RunFailed, hung);
        }
    });
    try {
        action();
    } catch (const CollectiveError&) {
        throw;
    } catch (const Error& error) {
        throw Error(error.code(), fmt::format("{} failed: {}. {}", probe, error.what(), kAfterFailure),
                    error.cause());
    }
}

HostAccessGuard::HostAccessGuard(Bytes deviceMemory) {
    const std::size_t intoPage =
        reinterpret_cast<std::uintptr_t>(deviceMemory.data()) % sysconf(_SC_PAGESIZE);
    guardedRange.firstPage = deviceMemory.data() - intoPage;
    guardedRange.length = intoPage + deviceMemory.size();
    guardedRange.touched = 0;
    struct sigaction action{};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &guardedRange.previous);
}

HostAccessGuard::~HostAccessGuard() {
    sigaction(SIGSEGV, &guardedRange.previous, nullptr);
    if (wasTouched()) {
        mprotect(guardedRange.firstPage, guardedRange.length, PROT_NONE);
    }
}

bool HostAccessGuard::wasTouched() {
    return guardedRange.touched != 0;
}

}  // namespace lockstep
