#include "comm/ranks/shared_memory.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <random>
#include <system_error>

#include "comm/ranks/mpi_session.hpp"
#include "comm/ranks/thread_communicator.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/gpu_sharing.hpp"

namespace lockstep {
namespace {

using Segment = std::shared_ptr<std::byte>;

/// Mailbox flags need this alignment. Host buffers come with only 64 bytes.
constexpr std::size_t kAlignment = 128;

Segment allocate(Side side, std::size_t bytes) {
    if (bytes == 0) {
        return nullptr;
    }
    const auto buffer = std::make_shared<Buffer<std::byte>>(Stream(side), bytes + kAlignment);
    void* start = buffer->data();
    std::size_t room = buffer->size();
    return {buffer, static_cast<std::byte*>(std::align(kAlignment, bytes, start, room))};
}

/// Maps the POSIX shared memory called `name`, creating it if `flags` say so.
Segment mapNamed(const std::string& name, std::size_t bytes, int flags) {
    const auto failure = [](int number) {
        return Error(ExitCode::Unavailable, fmt::format("cannot share memory through /dev/shm: {}",
                                                        std::generic_category().message(number)));
    };
    const int file = shm_open(name.c_str(), O_RDWR | flags, S_IRUSR | S_IWUSR);
    if (file < 0) {
        throw failure(errno);
    }
    // Claiming the pages now turns a full /dev/shm into an error here, and not a bus error later.
    int status = (flags & O_CREAT) != 0 ? posix_fallocate(file, 0, static_cast<off_t>(bytes)) : 0;
    void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
    status = memory == MAP_FAILED ? errno : status;
    close(file);
    if (memory == MAP_FAILED) {
        throw failure(status);
    }
    Segment segment(static_cast<std::byte*>(memory), [bytes](std::byte* start) { munmap(start, bytes); });
    if (status != 0) {
        throw failure(status);
    }
    return segment;
}

SharedMemory amongThreads(const Communicator& world, Side side, std::size_t bytes,
                          const std::vector<int>& peers) {
    Segment own;
    world.collectively([&] { own = allocate(side, bytes); });
    SharedMemory segments = shareAmongThreads(world, own);
    if (side == Side::Device) {
        world.collectively([&] {
            for (const int peer : peers) {
                gpu::enableAccessTo(segments[peer].get());
            }
        });
    }
    return segments;
}

/// The segment of a peer is null if MPI still maps an older buffer in its place.
SharedMemory tryAmongProcessesOnDevice(const Communicator& world, std::size_t bytes,
                                       const std::vector<int>& peers) {
    SharedMemory segments(world.size());
    gpu::IpcHandle own{};
    world.collectively([&] {
        if (bytes > 0) {
            // An IPC handle maps whole 2 MiB blocks. Round up, so as not to share one with a buffer that MPI
            // maps.
            constexpr std::size_t kBlock = std::size_t{2} << 20U;
            const std::size_t blocks = (bytes + kAlignment + kBlock - 1) / kBlock;
            segments[world.rank()] = allocate(Side::Device, blocks * kBlock - kAlignment);
            own = gpu::exportMemory(segments[world.rank()].get());
        }
    });
    const std::vector<gpu::IpcHandle> handles = world.allGather(own);
    world.collectively([&] {
        for (const int peer : peers) {
            if (void* memory = gpu::importMemory(handles[peer])) {
                segments[peer] = {static_cast<std::byte*>(memory), gpu::closeImport};
            }
        }
    });
    return segments;
}

SharedMemory amongProcessesOnHost(const Communicator& world, std::size_t bytes,
                                  const std::vector<int>& peers) {
    const std::vector<std::size_t> sizes = world.allGather(bytes);
    const std::vector<std::string> names =
        world.allGatherText(fmt::format("/lockstep-{}-{:x}", getpid(), std::random_device()()));
    // The name is unlinked as soon as all have mapped the memory, so a run that is killed leaves nothing
    // behind.
    const std::unique_ptr<const char, int (*)(const char*)> ownName(names[world.rank()].c_str(), shm_unlink);
    SharedMemory segments(world.size());
    world.collectively([&] {
        if (bytes > 0) {
            segments[world.rank()] = mapNamed(ownName.get(), bytes, O_CREAT | O_EXCL);
        }
    });
    world.collectively([&] {
        for (const int peer : peers) {
            segments[peer] = mapNamed(names[peer], sizes[peer], 0);
        }
    });
    return segments;
}

}  // namespace

SharedMemory shareMemory(const Communicator& world, Side side, std::size_t bytes,
                         const std::vector<int>& peers) {
    if (world.ranksAreThreads()) {
        return amongThreads(world, side, bytes, peers);
    }
    if (side == Side::Host) {
        return amongProcessesOnHost(world, bytes, peers);
    }
    return shareInFreshPlace(world, peers, [&] { return tryAmongProcessesOnDevice(world, bytes, peers); });
}

SharedMemory shareInFreshPlace(const Communicator& world, const std::vector<int>& peers,
                               const std::function<SharedMemory()>& share) {
    constexpr int kAttempts = 32;
    for (int attempt = 0; attempt < kAttempts; ++attempt) {
        SharedMemory segments = share();
        if (!world.onAnyRank(std::ranges::any_of(peers, [&](int peer) { return !segments[peer]; }))) {
            return segments;
        }
        MpiSession::releaseAtEnd(
            [refused = std::move(segments[world.rank()])]() mutable { refused.reset(); });
    }
    throw CollectiveError(ExitCode::Unavailable,
                          "the GPU failed to open a peer's memory by CUDA IPC, where MPI still maps an older "
                          "buffer (set UCX_CUDA_IPC_CACHE=n, or name one transport with -comm)");
}

}  // namespace lockstep
