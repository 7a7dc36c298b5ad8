#include "comm/transport/peer_windows.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <atomic>

#include "comm/ranks/abort.hpp"
#include "comm/ranks/thread_communicator.hpp"

namespace lockstep {
namespace {

/// The host's copy of a flag that this rank's GPU may wait for.
struct WatchedFlag {
    MailboxFlag* flag;
    int peer;
    std::uint64_t lastCount = 0;
    Stopwatch waited;
};

/// The time-out for waits that only the GPU makes. A rank whose stream waits for a stopped peer blocks in
/// CUDA for ever, and cannot throw. So the watchdog thread calls this, which aborts the job if a flag stays
/// below the awaited count for `timeout` seconds.
void abortIfGpuWaitsTooLong(std::vector<WatchedFlag>& flags, const Watchdog& watchdog, double timeout) {
    for (WatchedFlag& watched : flags) {
        const std::uint64_t count = std::atomic_ref(watched.flag->count);
        if (count != watched.lastCount || count >= std::atomic_ref(watched.flag->awaited)) {
            watched.lastCount = count;
            watched.waited = {};
        } else if (watched.waited.read() > timeout) {
            const Error error = watchdog.timeoutError(timeout, fmt::format("rank {}", watched.peer),
                                                      ErrorCause::MessageTimeout);
            abortAllRanks(error.code(), fmt::format("lockstep: the GPU of {}\n", error.what()));
        }
    }
}

std::vector<int> peersOf(const std::vector<ChannelEnd>& ends, bool onlyOnDevice) {
    std::vector<int> peers;
    for (const ChannelEnd& end : ends) {
        if ((end.side == Side::Device || !onlyOnDevice) && std::ranges::count(peers, end.peer) == 0) {
            peers.push_back(end.peer);
        }
    }
    return peers;
}

}  // namespace

PeerWindows::PeerWindows(const Communicator& world, WindowSizes sizes, const std::vector<ChannelEnd>& ends)
    : rank_(world.rank()),
      host_(shareMemory(world, Side::Host, sizes.host, peersOf(ends, false))),
      device_(shareMemory(world, Side::Device, sizes.device, peersOf(ends, true))) {
    if (world.ranksAreThreads()) {
        zeroCopyPaths_ = shareAmongThreads(world, std::make_shared<std::vector<ZeroCopyPath>>(ends.size()));
    } else if (sizes.device > 0) {
        std::vector<WatchedFlag> watched;
        for (auto* flags = reinterpret_cast<MailboxFlags*>(host_[rank_].get());
             const ChannelEnd& end : ends) {
            watched.push_back({&flags->arrived, end.peer});
            watched.push_back({&flags->taken, end.peer});
            ++flags;
        }
        gpuTimeout_.emplace(
            [flags = std::move(watched), watchdog = &Watchdog::own(), timeout = world.timeout()]() mutable {
                abortIfGpuWaitsTooLong(flags, *watchdog, timeout);
            });
    }
}

void PeerWindows::unmapPeers() {
    for (int rank = 0; rank < std::ssize(device_); ++rank) {
        if (rank != rank_) {
            device_[rank].reset();
        }
    }
}

}  // namespace lockstep
