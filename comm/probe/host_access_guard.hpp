#pragma once

#include <csignal>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// While it lives, a CPU access to the given device memory is noted instead of being a segmentation fault.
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
