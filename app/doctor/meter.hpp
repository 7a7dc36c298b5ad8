// Checks and times the paths between ranks. All of it is collective, and every rank gets the same result.
#pragma once

#include "app/doctor/measurements.hpp"

namespace lockstep::doctor {

struct Meter {
    const Communicator& world;
    const Facts& facts;
    std::vector<RankPair> timedPairs;
    std::vector<std::size_t> timedSizes;  ///< In bytes, rising.

    /// Probes the transport, checks it between all ranks of `roundsToCheck`, and times it.
    [[nodiscard]] PathResult measure(TransportKind kind) const;
    /// Nothing unless a timed pair is in reach.
    [[nodiscard]] std::optional<PathResult> measurePeerCopy() const;
};

}  // namespace lockstep::doctor
