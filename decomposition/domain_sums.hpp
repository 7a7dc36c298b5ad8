#pragma once

#include <span>

#include "decomposition/exchange.hpp"
#include "kernels/core/arithmetic.hpp"

namespace lockstep {

/// Replaces an integer by the sum of what each rank sent for it. One item an integer.
struct AddRanksSums {
    const std::int64_t* received;  ///< By rank and integer.
    int ranks, count;
    std::int64_t* sums;

    LOCKSTEP_HD void operator()(int index) const {
        std::int64_t total = 0;
        for (int rank = 0; rank < ranks; ++rank) {
            total = addWrapping(total, received[rank * count + index]);
        }
        sums[index] = total;
    }
};

/// Sums a few integers over the PP ranks where they lie, on the side of `stream`. Every rank sends its own to
/// all others over the halo's transport, so the host takes no more part than in the halo.
class DomainSums {
public:
    /// It serves from the transport's next commit on, for up to `mostSums` integers at a time.
    DomainSums(const Communicator& ranks, Transport& transport, Exchange::Tag tag, const Stream& stream,
               int mostSums);

    /// Queues the sums, in place. Collective.
    void add(std::span<std::int64_t> sums);

private:
    [[nodiscard]] Routes routesFor(int count) const;

    int ranks_;
    const Stream& stream_;
    Exchange exchange_;
    Buffer<std::int64_t> received_;
};

}  // namespace lockstep
