// Checks and times the paths between ranks. All of it is collective, and every rank gets the same result.
#pragma once

#include "app/doctor/measurements.hpp"

namespace lockstep::doctor {

inline constexpr const char* kHostMpi = "host MPI";

struct LinkBenchmark {
    const Communicator& world;
    const Facts& facts;
    std::vector<RankPair> timedPairs;
    std::vector<std::size_t> timedSizes;  ///< In bytes, rising.
    bool comparesPairs = true;            ///< Whether to time those of `roundsToCompare` too.

    /// Probes the transport, checks it between all ranks of `roundsToCheck`, and times it.
    [[nodiscard]] PathResult measure(TransportKind kind) const;
    /// Times MPI between host buffers. The ranks must be two or more processes.
    [[nodiscard]] PathResult measureHostMpi() const;
    /// Times a plain copy into another rank's memory. Nothing if no timed pair can map each other's memory.
    [[nodiscard]] std::optional<PathResult> measurePeerCopy() const;
};

}  // namespace lockstep::doctor
