#pragma once

#include "kernels/core/host_device.hpp"

namespace lockstep {

/// In a kernel that may start early (see `launchKernel`), waits until the kernels before it have ended. It
/// also lets the next such kernel start. Anywhere else it does nothing.
LOCKSTEP_HD void awaitPredecessor() {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

}  // namespace lockstep
