#pragma once

#include <vector>

#include "comm/ranks/communicator.hpp"
#include "kernels/core/host_device.hpp"
#include "kernels/device/key_sort.hpp"

namespace lockstep {

/// Which groups a rank sends to and receives from each other. Both are stored end to end, in rank order.
struct Routes {
    struct Run {
        int first = 0, count = 0;
    };
    struct Leg {
        int peer = 0;
        Run out, in;
    };

    std::vector<Leg> legs;  ///< Only those that carry something.
    int sent = 0;
    int received = 0;
    int receivedSolvent = 0;

    /// Adds a leg after the others, unless it is empty.
    void add(int peer, int out, int in);
    /// The same legs the other way.
    [[nodiscard]] Routes reversed() const;
};

/// Sorting by this key orders groups by where they go. A rank past the last means nowhere.
LOCKSTEP_HD std::uint32_t routeKey(int rank, bool solvent) {
    return 2 * rank + (solvent ? 1 : 0);
}

/// The routes of `rank`, from the place at which each key begins among each rank's sorted groups.
Routes routesFrom(const std::vector<std::vector<int>>& keyStartsByRank, int rank);

/// Sorts groups by destination on the side of a stream, and agrees the routes with the other ranks.
class Router {
public:
    Router(const Communicator& ranks, const Stream& stream);

    /// The array in which to write a `routeKey` for each of `items`.
    [[nodiscard]] std::uint32_t* keysFor(int items);
    /// Sorts the items by their keys and returns the routes. Collective.
    [[nodiscard]] Routes route();
    /// For each group to be sent, the index of its item.
    [[nodiscard]] const int* order() const { return sort_.order(); }

private:
    const Communicator& ranks_;
    const Stream& stream_;
    KeySort sort_;
    Buffer<int> keyStarts_;
    int items_ = 0;
};

}  // namespace lockstep
