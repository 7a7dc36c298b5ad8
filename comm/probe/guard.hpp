// Guards that turn a crash or a hang in a probe into a diagnosis.
#pragma once

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// Runs `action`, which tries out the transport or copy called `path` with `peers`, or sets it up if there
/// are none. A broken library or machine may crash in there, or block where no wait can time out. The process
/// then ends with a diagnosis that names the ranks: `ExitCode::Unavailable` after a crash, and
/// `ExitCode::RunFailed` at the deadline. An `Error` on this rank alone is rethrown with the same advice, and
/// keeps its code and cause.
void guardProbe(const Communicator& world, std::string_view path, const std::vector<int>& peers,
                const std::function<void()>& action);

/// While it lives, a CPU access to the given device memory is recorded, and is not a segmentation fault.
///
/// An MPI without CUDA support copies from a device pointer as if it were host memory. CUDA reserves that
/// address range in the process without any access rights, so the guard grants them for the moment. MPI then
/// finishes with wrong data but in a sound state, and the run can go on over another transport. One guard may
/// exist at a time.
class HostAccessGuard {
public:
    explicit HostAccessGuard(Bytes deviceMemory);
    HostAccessGuard(const HostAccessGuard&) = delete;
    HostAccessGuard& operator=(const HostAccessGuard&) = delete;
    ~HostAccessGuard();

    [[nodiscard]] static bool wasTouched();
};

}  // namespace lockstep
