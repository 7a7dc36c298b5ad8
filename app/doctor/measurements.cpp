#include "app/doctor/measurements.hpp"

#include <algorithm>

namespace lockstep::doctor {

LinkFit fitLink(const std::vector<Sample>& samples) {
    const auto mean = [&](const auto& of) {
        double sum = 0;
        double weights = 0;
        for (const Sample& sample : samples) {
            const double weight = 1 / (sample.seconds * sample.seconds);
            sum += weight * of(static_cast<double>(sample.bytes), sample.seconds);
            weights += weight;
        }
        return sum / weights;
    };
    const double meanBytes = mean([](double bytes, double) { return bytes; });
    const double meanTime = mean([](double, double time) { return time; });
    double slope = mean([&](double bytes, double time) { return (bytes - meanBytes) * (time - meanTime); }) /
                   mean([&](double bytes, double) { return (bytes - meanBytes) * (bytes - meanBytes); });
    const Sample& last = samples.back();
    if (!(slope > 0) || last.seconds <= samples.front().seconds) {
        return {std::ranges::min(samples, {}, &Sample::seconds).seconds,
                static_cast<double>(last.bytes) / last.seconds};
    }
    slope = std::min(slope, meanTime / meanBytes);  // No latency is negative.
    return {std::max(0.0, meanTime - slope * meanBytes), 1 / slope};
}

std::vector<PathResult> Measurements::paths() const {
    std::vector<PathResult> all = transports;
    if (hostMpi) {
        all.insert(all.begin() + (find(TransportKind::Staged) != nullptr ? 1 : 0), *hostMpi);
    }
    if (peerCopy) {
        all.push_back(*peerCopy);
    }
    return all;
}

const PathResult* Measurements::find(TransportKind kind) const {
    const auto found = std::ranges::find(transports, nameOf(kind), &PathResult::name);
    return found != transports.end() ? &*found : nullptr;
}

std::optional<bool> Measurements::movedDeviceBuffers(const Facts& facts) const {
    const PathResult* direct = find(TransportKind::Direct);
    const bool wasTried =
        direct != nullptr && facts.onDevice && !facts.ranksAreThreads && facts.ranks.size() > 1;
    return wasTried ? std::optional(direct->available) : std::nullopt;
}

}  // namespace lockstep::doctor
