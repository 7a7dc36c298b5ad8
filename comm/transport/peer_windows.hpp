#pragma once

#include <optional>

#include "comm/ranks/shared_memory.hpp"
#include "comm/ranks/watchdog.hpp"
#include "comm/transport/mailbox.hpp"
#include "comm/transport/zero_copy_path.hpp"

namespace lockstep {

/// The windows of `peer`, which each rank's neighbours map into their own address space.
class PeerWindows final : public Windows {
public:
    /// Collective.
    PeerWindows(const Communicator& world, WindowSizes sizes, const std::vector<ChannelEnd>& ends);

    [[nodiscard]] std::byte* memoryOf(int rank, Side side) const override {
        return (side == Side::Device ? device_ : host_)[rank].get();
    }

    /// The path that bypasses the `mailbox` of `rank`. Null between processes.
    [[nodiscard]] ZeroCopyPath* zeroCopyPathTo(int rank, const Mailbox& mailbox) const {
        return zeroCopyPaths_.empty() ? nullptr
                                      : &zeroCopyPaths_[rank]->at(mailbox.flags / sizeof(MailboxFlags));
    }

    void unmapPeers() override;

private:
    int rank_;
    SharedMemory host_, device_;
    std::vector<std::shared_ptr<std::vector<ZeroCopyPath>>> zeroCopyPaths_;
    std::optional<Watchdog::PeriodicCheck> gpuTimeout_;  ///< Last, because it reads `host_`.
};

}  // namespace lockstep
