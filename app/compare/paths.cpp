#include "app/compare/paths.hpp"

#include <algorithm>
#include <map>

#include "comm/transport/peer_reach.hpp"

namespace lockstep::compare {

std::vector<PathBytes> bytesByPath(const MessageChecker& checker, const LinkTransports& transports,
                                   const Communicator& world) {
    using ChannelStats = MessageChecker::ChannelStats;
    const std::vector<std::vector<ChannelStats>> channelStats =
        world.allGatherVectors(checker.channelStats());
    const PeerReach reach(
        world, std::ranges::count(channelStats[world.rank()], Side::Device, &ChannelStats::side) > 0);

    const auto pathOf = [&](int rank, const ChannelStats& end) {
        const auto otherEnd = std::ranges::find_if(channelStats[end.peer], [&](const ChannelStats& other) {
            return other.link == end.link && other.peer == rank && other.tag == end.tag;
        });
        const Side peerSide = otherEnd == channelStats[end.peer].end() ? end.side : otherEnd->side;
        const TransportSpec& spec = end.link == ChannelInfo::Link::Halo ? *transports.halo : *transports.mesh;
        if (world.ranksAreThreads() && peerSide != end.side) {
            // Between threads, every transport moves a message between a GPU and the host as staged does.
            return TransportKind::Staged;
        }
        const bool fallsBack =
            spec.fallback && !reach.obstacleBetween({rank, end.side}, {end.peer, peerSide}).empty();
        return fallsBack ? *spec.fallback : spec.kind;
    };
    std::map<std::pair<ChannelInfo::Link, TransportKind>, std::int64_t> totals;
    for (int rank = 0; rank < world.size(); ++rank) {
        for (const ChannelStats& stats : channelStats[rank]) {
            if (stats.bytesSent > 0) {
                totals[{stats.link, pathOf(rank, stats)}] += stats.bytesSent;
            }
        }
    }
    std::vector<PathBytes> paths;
    paths.reserve(totals.size());
    for (const auto& [way, bytes] : totals) {
        paths.push_back({way.first, way.second, bytes});
    }
    return paths;
}

}  // namespace lockstep::compare
