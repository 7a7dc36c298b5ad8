#include "app/compare/paths.hpp"

#include <algorithm>
#include <map>

#include "comm/transport/peer_reach.hpp"

namespace lockstep::compare {

std::vector<PathBytes> bytesByPath(const Audit& audit, const LinkTransports& transports,
                                   const Communicator& world) {
    using Account = Audit::Account;
    const std::vector<std::vector<Account>> accounts = world.allGatherVectors(audit.accounts());
    const PeerReach reach(world,
                          std::ranges::count(accounts[world.rank()], Side::Device, &Account::side) > 0);

    const auto pathOf = [&](int rank, const Account& end) {
        const auto otherEnd = std::ranges::find_if(accounts[end.peer], [&](const Account& other) {
            return other.link == end.link && other.peer == rank && other.tag == end.tag;
        });
        const Side peerSide = otherEnd == accounts[end.peer].end() ? end.side : otherEnd->side;
        const TransportSpec& spec = end.link == ChannelInfo::Link::Halo ? *transports.halo : *transports.mesh;
        if (world.ranksAreThreads() && peerSide != end.side) {
            return TransportKind::Staged;  // Threads have one way between a GPU and the host.
        }
        const bool fallsBack =
            spec.fallback && !reach.obstacleBetween({rank, end.side}, {end.peer, peerSide}).empty();
        return fallsBack ? *spec.fallback : spec.kind;
    };
    std::map<std::pair<ChannelInfo::Link, TransportKind>, std::int64_t> totals;
    for (int rank = 0; rank < world.size(); ++rank) {
        for (const Account& account : accounts[rank]) {
            if (account.bytesSent > 0) {
                totals[{account.link, pathOf(rank, account)}] += account.bytesSent;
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
