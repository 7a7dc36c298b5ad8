#pragma once

#include "app/doctor/topology.hpp"
#include "comm/transport/table.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep::doctor {

/// What one rank found with messages of one size.
struct Exchange {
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

    /// Fills all channels in both directions at once, twice, from new buffers.
    Exchange check(std::size_t bytes);
    /// Sends messages there and back. The pair's first rank gets the median time.
    Exchange time(std::size_t bytes);

private:
    Exchange guarded(const std::function<Exchange()>& action) const;
    Exchange checkOnce(std::span<const Buffer<std::byte>> buffers);
    Exchange serve(std::size_t bytes);
    Exchange echo(std::size_t bytes);

    const Communicator& world_;
    std::string name_;
    Stream stream_;
    int peer_ = -1;
    bool isFirst_ = false;
    std::uint64_t serial_ = 0;  ///< Counts payloads, alike at both ends.
    /// Kept to the end, so that a library's caches of addresses fill up.
    std::vector<Buffer<std::byte>> buffers_;
    std::unique_ptr<Transport> transport_;
    std::vector<std::unique_ptr<Channel>> channels_;
};

inline constexpr const char* kPeerCopy = "peer copy";

/// Times plain copies from the pair's first rank into memory of the second, with no protocol, and checks the
/// last. The two must be in reach of each other. Collective.
Exchange timePeerCopy(const Communicator& world, Side side, RankPair pair, std::size_t bytes);

}  // namespace lockstep::doctor
