#include "app/doctor/benchmark.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <utility>

#include "app/doctor/pair_link.hpp"
#include "comm/probe/probe.hpp"

namespace lockstep::doctor {
namespace {

constexpr int kMessagesInFlight = 4;
constexpr std::size_t kLargestChecked = std::size_t{1} << 19U;
constexpr std::size_t kLargestCompared = std::size_t{1} << 24U;

/// Sizes at, next to and between the powers of two, because libraries change protocol near those.
std::vector<std::size_t> sizesAroundPowersOfTwo() {
    std::vector<std::size_t> sizes{1, 2, 3, 5};
    for (std::size_t power = 8; power <= kLargestChecked; power *= 2) {
        sizes.insert(sizes.end(), {power * 3 / 4, power - 1, power, power + 1});
    }
    return sizes;
}

/// Gathers every rank's result, adds the checked messages to `result`, and returns each pair's time.
/// Throws if one of `pairs` got wrong data.
std::vector<double> gatherResults(const Communicator& world, const LinkResult& own,
                                  const std::vector<RankPair>& pairs, std::size_t bytes, PathResult& result) {
    const std::vector<LinkResult> all = world.allGather(own);
    std::vector<double> seconds;
    for (const auto [first, second] : pairs) {
        seconds.push_back(all[first].seconds);
        result.checkedMessages += all[first].checked + all[second].checked;
        if (all[first].wrongData || all[second].wrongData) {
            throw CollectiveError(ExitCode::Fail,
                                  fmt::format("a message of {} bytes between ranks {} and {} arrived "
                                              "with wrong data",
                                              bytes, first, second),
                                  ErrorCause::WrongData);
        }
    }
    return seconds;
}

/// Fills in `result` by `action`, or with the reason why that failed.
PathResult attempt(PathResult result, const std::function<void(PathResult&)>& action) {
    try {
        action(result);
        result.available = true;
    } catch (const CollectiveError& error) {
        result.reason = error.what();
        result.wrongData = error.cause() == ErrorCause::WrongData;
        result.links.clear();
        result.pairs.clear();
    }
    return result;
}

std::vector<RankPair> servedBy(TransportKind kind, const Facts& facts, const std::vector<RankPair>& pairs) {
    return traitsOf(kind).needsPeerAccess ? inReach(facts, pairs) : pairs;
}

/// Checks all pairs. The first round within nodes and the first across nodes use every size, and the other
/// rounds three.
void checkPayloads(const Communicator& world, const Facts& facts, TransportKind kind, PathResult& result) {
    std::array<bool, 2> scopeWasChecked{};
    for (const std::vector<RankPair>& round : roundsToCheck(facts)) {
        const std::vector<RankPair> pairs = servedBy(kind, facts, round);
        if (pairs.empty()) {
            continue;
        }
        std::vector<std::size_t> sizes{61, 4099, 262147};
        for (const RankPair& pair : pairs) {
            if (!std::exchange(scopeWasChecked[onOneNode(facts, pair) ? 0 : 1], true)) {
                sizes = sizesAroundPowersOfTwo();
            }
        }
        PairLink link(world, facts.side(), kind, pairs, kMessagesInFlight, sizes.back());
        for (const std::size_t bytes : sizes) {
            gatherResults(world, link.check(bytes), pairs, bytes, result);
        }
    }
}

void timeEverySize(const LinkBenchmark& benchmark, Side side, TransportKind kind, PathResult& result) {
    for (const RankPair& pair : servedBy(kind, benchmark.facts, benchmark.timedPairs)) {
        PairLink link(benchmark.world, side, kind, {pair}, 1, benchmark.timedSizes.back());
        LinkTimes& times = result.links.emplace_back(LinkTimes{pair});
        for (const std::size_t bytes : benchmark.timedSizes) {
            times.samples.push_back(
                {bytes, gatherResults(benchmark.world, link.time(bytes), {pair}, bytes, result).front()});
        }
    }
}

/// Times one size between all pairs. Those of a round share no node, so they do not slow each other.
void timeEveryPair(const Communicator& world, const Facts& facts, TransportKind kind, std::size_t bytes,
                   PathResult& result) {
    for (const std::vector<RankPair>& round : roundsToCompare(facts)) {
        const std::vector<RankPair> pairs = servedBy(kind, facts, round);
        if (pairs.empty()) {
            continue;
        }
        PairLink link(world, facts.side(), kind, pairs, 1, bytes);
        const std::vector<double> seconds = gatherResults(world, link.time(bytes), pairs, bytes, result);
        for (std::size_t index = 0; index < pairs.size(); ++index) {
            result.pairs.push_back({pairs[index], {bytes, seconds[index]}});
        }
    }
}

}  // namespace

PathResult LinkBenchmark::measure(TransportKind kind) const {
    if (world.size() == 1) {
        return {.name = std::string(nameOf(kind)), .reason = "one rank sends no messages"};
    }
    return attempt({.name = std::string(nameOf(kind))}, [&](PathResult& result) {
        // The probe comes first, because only it survives an MPI that reads device memory from the host.
        const ProbeResult probe = probeTransport({kind}, world, facts.side(), kLargestChecked);
        if (!probe.failure.empty() && !probe.reachesSomeLinks) {
            throw CollectiveError(probe.wrongData ? ExitCode::Fail : ExitCode::Unavailable, probe.failure,
                                  probe.wrongData ? ErrorCause::WrongData : ErrorCause::Other);
        }
        result.reason = probe.failure;
        checkPayloads(world, facts, kind, result);
        timeEverySize(*this, facts.side(), kind, result);
        // Two ranks are one pair. And rma and nvshmem would only time the same links once more.
        if (comparesPairs && world.size() > 2 && !traitsOf(kind).mayEndProcess) {
            timeEveryPair(world, facts, kind, std::min(timedSizes.back(), kLargestCompared), result);
        }
    });
}

PathResult LinkBenchmark::measureHostMpi() const {
    return attempt({.name = kHostMpi}, [&](PathResult& result) {
        timeEverySize(*this, Side::Host, TransportKind::Direct, result);
    });
}

std::optional<PathResult> LinkBenchmark::measurePeerCopy() const {
    const std::vector<RankPair> pairs = inReach(facts, timedPairs);
    if (pairs.empty()) {
        return std::nullopt;
    }
    return attempt({.name = kPeerCopy}, [&](PathResult& result) {
        LinkTimes& times = result.links.emplace_back(LinkTimes{pairs.front()});
        for (const std::size_t bytes : timedSizes) {
            const LinkResult own = timePeerCopy(world, facts.side(), times.ranks, bytes);
            times.samples.push_back({bytes, gatherResults(world, own, {times.ranks}, bytes, result).front()});
        }
    });
}

}  // namespace lockstep::doctor
