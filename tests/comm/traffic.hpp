#pragma once

#include <random>
#include <vector>

#include "comm/transport/table.hpp"
#include "kernels/device/buffer.hpp"

namespace lockstep::test {

/// Uses transports as a run does, with checked payloads: many messages open at once, finished in any
/// order, from buffers that are reused at once, and no wait for the GPU until the end.
class Traffic {
public:
    /// The size of a message, which sender and receiver both compute.
    using Sizes = std::function<std::size_t(int step, int sender, int receiver, int tag)>;

    Traffic(const Communicator& world, Side side);

    /// A transport for `connect`, which lives as long as this.
    Transport& add(const TransportSpec& spec);
    /// Each link needs a `tag` of its own among those to `peer`.
    void connect(Transport& transport, int peer, int tag);
    /// Joins this rank to every other.
    void connectAll(Transport& transport, int tag);

    /// Reserves, commits, exchanges and checks. With `delays`, hosts and GPUs fall behind at random.
    void run(int steps, const Sizes& sizes, bool delays = false);

private:
    struct Link {
        int peer, tag;
        const Stream* stream;
        std::unique_ptr<Channel> channel;
    };

    void delay();

    const Communicator& world_;
    std::vector<Stream> streams_;
    std::vector<std::unique_ptr<Transport>> transports_;
    std::vector<Link> links_;
    Buffer<std::byte> ballast_;  ///< Cleared to keep a GPU busy.
    std::mt19937 random_;
};

}  // namespace lockstep::test
