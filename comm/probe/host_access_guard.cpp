#include "comm/probe/host_access_guard.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <string_view>

namespace lockstep {
namespace {

/// What the signal handler needs, which can only be global.
struct Watch {
    std::byte* firstPage = nullptr;
    std::size_t length = 0;
    struct sigaction previous{};
    volatile std::sig_atomic_t touched = 0;
};
Watch watch;

void onFault(int /*signal*/, siginfo_t* details, void* /*context*/) {
    const auto* address = static_cast<std::byte*>(details->si_addr);
    if (address < watch.firstPage || address >= watch.firstPage + watch.length) {
        // Not ours: the access is repeated under the old handler.
        sigaction(SIGSEGV, &watch.previous, nullptr);
        return;
    }
    if (watch.touched != 0 || mprotect(watch.firstPage, watch.length, PROT_READ | PROT_WRITE) != 0) {
        constexpr std::string_view kDiagnosis =
            "lockstep: this MPI library is not CUDA-aware; use -comm staged\n";
        [[maybe_unused]] const auto written = write(STDERR_FILENO, kDiagnosis.data(), kDiagnosis.size());
        _exit(static_cast<int>(ExitCode::Unavailable));
    }
    watch.touched = 1;
}

}  // namespace

HostAccessGuard::HostAccessGuard(Bytes deviceMemory) {
    const std::size_t intoPage =
        reinterpret_cast<std::uintptr_t>(deviceMemory.data()) % sysconf(_SC_PAGESIZE);
    watch.firstPage = deviceMemory.data() - intoPage;
    watch.length = intoPage + deviceMemory.size();
    watch.touched = 0;
    struct sigaction action{};
    action.sa_sigaction = onFault;
    action.sa_flags = SA_SIGINFO;
    sigaction(SIGSEGV, &action, &watch.previous);
}

HostAccessGuard::~HostAccessGuard() {
    sigaction(SIGSEGV, &watch.previous, nullptr);
    if (wasTouched()) {
        mprotect(watch.firstPage, watch.length, PROT_NONE);
    }
}

bool HostAccessGuard::wasTouched() {
    return watch.touched != 0;
}

}  // namespace lockstep
