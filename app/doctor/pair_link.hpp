// Checks and times messages between two ranks.
#pragma once

#include "app/doctor/topology.hpp"
#include "comm/transport/table.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep::doctor {

/// What one rank found with messages of one size.
struct LinkResult {
    int checked = 0;
    bool wrongData = false;
    double seconds = 0;  ///< One way, if this rank timed them.
};

/// This rank's end of one of `pairs`, if it is in one. Every message has a payload of its own, and is
/// checked. All ranks make the same calls, and those outside the pairs do nothing in them.
class PairLink {
public:
    /// Collective. Messages may have up to `mostBytes`, and as many as `channels` are in flight each way.
    PairLink(const Communicator& world, Side side, TransportKind kind, const std::vector<RankPair>& pairs,
             int channels, std::size_t mostBytes);
    PairLink(const PairLink&) = delete;
    PairLink& operator=(const PairLink&) = delete;
    ~PairLink();

    /// Sends a message each way on all channels at once. It does so twice with the same new buffers, so that
    /// stale data shows.
    LinkResult check(std::size_t bytes);
    /// Runs a ping-pong. The pair's first rank gets the median time.
    LinkResult time(std::size_t bytes);

private:
    LinkResult guarded(const std::function<LinkResult()>& action) const;
    LinkResult checkOnce(std::span<const Buffer<std::byte>> buffers);
    LinkResult ping(std::size_t bytes);
    LinkResult pong(std::size_t bytes);

    const Communicator& world_;
    std::string name_;
    Stream stream_;
    bool mpiMapsBuffers_;
    int peer_ = -1;
    bool isFirst_ = false;
    std::uint64_t serial_ = 0;  ///< Numbers the payloads. Both ends count in step.
    /// Never freed early, so that each has a new address and the library's registration cache fills up.
    std::vector<Buffer<std::byte>> buffers_;
    std::unique_ptr<Transport> transport_;
    std::vector<std::unique_ptr<Channel>> channels_;
};

inline constexpr const char* kPeerCopy = "peer copy";

/// Times plain copies from the pair's first rank into memory of the second, with no protocol, and checks the
/// last. The two must be able to map each other's memory. Collective.
LinkResult timePeerCopy(const Communicator& world, Side side, RankPair pair, std::size_t bytes);

}  // namespace lockstep::doctor
