#pragma once

#include <nvshmem_host.h>

#include "comm/ranks/communicator.hpp"

namespace lockstep {

/// The calls of NVSHMEM's host library. It is loaded at its first use, so that the program starts without it.
struct NvshmemLibrary {
    /// The first call loads NVSHMEM and starts it on all ranks, until MPI ends. Collective.
    static const NvshmemLibrary& startedOn(const Communicator& world);

    decltype(&nvshmem_malloc) allocate;
    decltype(&nvshmem_free) release;
    decltype(&nvshmem_ptr) addressOn;
    decltype(&nvshmemx_putmem_signal_on_stream) putWithSignal;
    decltype(&nvshmemx_signal_op_on_stream) signal;
    decltype(&nvshmemx_signal_wait_until_on_stream) waitForSignal;
    decltype(&nvshmemx_quiet_on_stream) awaitDelivery;

    decltype(&nvshmemx_get_uniqueid) makeUniqueId;
    decltype(&nvshmemx_set_attr_uniqueid_args) useUniqueId;
    decltype(&nvshmemx_hostlib_init_attr) start;
    decltype(&nvshmemx_init_status) status;
    decltype(&nvshmemx_hostlib_finalize) end;
};

}  // namespace lockstep
