#include "comm/transport/nvshmem_library.hpp"

#include <dlfcn.h>
#include <fmt/format.h>

#include <algorithm>
#include <cstdlib>

#include "comm/ranks/mpi_session.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {
namespace {

/// Prefers the library on the loader's path to the one that the build found.
void* openLibrary() {
    const std::string name = fmt::format("libnvshmem_host.so.{}", NVSHMEM_VENDOR_MAJOR_VERSION);
    for (const std::string& path : {name, fmt::format("{}/{}", LOCKSTEP_NVSHMEM_LIBRARY_DIR, name)}) {
        if (void* library = dlopen(path.c_str(), RTLD_NOW)) {
            return library;
        }
    }
    throw Error(ExitCode::Unavailable,
                fmt::format("cannot load {} ({}); add its directory to LD_LIBRARY_PATH", name, dlerror()));
}

NvshmemLibrary load() {
    void* library = openLibrary();
    const auto find = [&]<class Function>(Function& function, const char* name) {
        function = reinterpret_cast<Function>(dlsym(library, name));
        if (function == nullptr) {
            throw Error(ExitCode::Unavailable, fmt::format("this NVSHMEM lacks {}", name));
        }
    };
    NvshmemLibrary calls{};
    find(calls.allocate, "nvshmem_malloc");
    find(calls.release, "nvshmem_free");
    find(calls.addressOn, "nvshmem_ptr");
    find(calls.putWithSignal, "nvshmemx_putmem_signal_on_stream");
    find(calls.signal, "nvshmemx_signal_op_on_stream");
    find(calls.waitForSignal, "nvshmemx_signal_wait_until_on_stream");
    find(calls.awaitDelivery, "nvshmemx_quiet_on_stream");
    find(calls.makeUniqueId, "nvshmemx_get_uniqueid");
    find(calls.useUniqueId, "nvshmemx_set_attr_uniqueid_args");
    find(calls.start, "nvshmemx_hostlib_init_attr");
    find(calls.status, "nvshmemx_init_status");
    find(calls.end, "nvshmemx_hostlib_finalize");
    return calls;
}

void check(int status) {
    if (status != 0) {
        throw Error(
            ExitCode::Unavailable,
            fmt::format("NVSHMEM failed to start, with status {}; NVSHMEM_DEBUG=INFO says more", status));
    }
}

/// Throws if processes share a GPU and that is not `usable`. NVSHMEM supports sharing only under MPS, with
/// thread percentages that add up to at most 100. Otherwise its first wait would end the process.
void requireSharedGpusUsable(const Communicator& world, bool usable) {
    const gpu::Uuid own = gpu::selectedUuid();
    const auto sharers = std::ranges::count(world.allGather(own), own);
    world.collectively([&] {
        if (sharers > 1 && !usable) {
            throw Error(ExitCode::Unavailable, fmt::format("{} processes share a GPU, which takes MPS with "
                                                           "CUDA_MPS_ACTIVE_THREAD_PERCENTAGE={} or less",
                                                           sharers, 100 / sharers));
        }
    });
}

NvshmemLibrary loadAndStart(const Communicator& world) {
    NvshmemLibrary library{};
    world.collectively([&] {
        if (gpu::count() == 0) {
            throw Error(ExitCode::Unavailable,
                        fmt::format("it needs a GPU on every rank. {}", gpu::whyAbsent()));
        }
        library = load();
    });
    requireSharedGpusUsable(world, gpu::runsUnderMps());
    if (world.ranksOnNode() == world.size()) {
        setenv("NVSHMEM_REMOTE_TRANSPORT", "none", 0);  // One node needs no network, and may have none.
    }
    nvshmemx_uniqueid_t id = NVSHMEMX_UNIQUEID_INITIALIZER;
    world.onRoot([&] { check(library.makeUniqueId(&id)); });
    id = world.broadcast(id);
    world.collectively([&] {
        nvshmemx_init_attr_t attributes = NVSHMEMX_INIT_ATTR_INITIALIZER;
        check(library.useUniqueId(world.rank(), world.size(), &id, &attributes));
        check(library.start(NVSHMEMX_INIT_WITH_UNIQUEID, &attributes));
    });
    MpiSession::releaseAtEnd(library.end);
    return library;
}

}  // namespace

const NvshmemLibrary& NvshmemLibrary::startedOn(const Communicator& world) {
    static const NvshmemLibrary library = loadAndStart(world);
    requireSharedGpusUsable(world, library.status() != NVSHMEM_STATUS_LIMITED_MPG);
    return library;
}

}  // namespace lockstep
