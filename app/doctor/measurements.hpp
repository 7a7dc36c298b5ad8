// What doctor measures, as plain data.
#pragma once

#include "app/doctor/topology.hpp"
#include "comm/transport/table.hpp"

namespace lockstep::doctor {

/// A message's time, one way.
struct Sample {
    std::size_t bytes = 0;
    double seconds = 0;
};

/// time = latency + bytes / bandwidth.
struct LinkFit {
    double latency = 0;    ///< In seconds.
    double bandwidth = 0;  ///< In bytes a second.
};

/// Least squares of the relative errors, so that short messages count as much as long ones. If time does not
/// grow with size, the bandwidth is a lower bound taken from the last sample.
LinkFit fitLink(const std::vector<Sample>& samples);

struct LinkTimes {
    RankPair ranks;
    std::vector<Sample> samples;  ///< By rising size.
};

/// One pair's time for a long message.
struct PairTime {
    RankPair ranks;
    Sample sample;

    /// In bytes a second.
    [[nodiscard]] double rate() const { return static_cast<double>(sample.bytes) / sample.seconds; }
};

/// What was found for one path, which is a transport or a baseline.
struct PathResult {
    std::string name;
    bool isRequired = false;  ///< -comm names it, or it is `staged`, which must always work.
    bool available = false;
    bool wrongData = false;
    std::string reason;  ///< Why it is not available, or not between all ranks.
    std::int64_t checkedMessages = 0;
    std::vector<LinkTimes> links;
    std::vector<PairTime> pairs;  ///< Those of `roundsToCompare` that the path serves.
};

/// The messages that one phase of a step sends, over all ranks.
struct PhaseMessages {
    std::string phase;
    int count = 0;
    std::size_t smallest = 0, largest = 0;  ///< In bytes.
};

struct Measurements {
    std::vector<PhaseMessages> messages;
    std::vector<PathResult> transports;
    std::optional<PathResult> peerCopy;
    std::optional<PathResult> hostMpi;  ///< MPI between host buffers, which is the middle leg of `staged`.
    std::string unfinished;             ///< The path whose probe has begun and not ended.
    bool unfinishedIsExtra =
        false;  ///< It may end the process and -comm does not name it, so the verdict stands.

    /// The transports, with the host's MPI after `staged`, then the peer copy.
    [[nodiscard]] std::vector<PathResult> paths() const;
    /// Null if it was not tried.
    [[nodiscard]] const PathResult* find(TransportKind kind) const;
    /// Whether MPI moved device buffers, if that was tried.
    [[nodiscard]] std::optional<bool> movedDeviceBuffers(const Facts& facts) const;
};

}  // namespace lockstep::doctor
