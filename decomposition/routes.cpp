#include "decomposition/routes.hpp"

namespace lockstep {

void Routes::add(int peer, int out, int in) {
    if (out > 0 || in > 0) {
        legs.push_back({peer, {sent, out}, {received, in}});
    }
    sent += out;
    received += in;
}

Routes Routes::reversed() const {
    Routes back{.sent = received, .received = sent};
    for (const Leg& leg : legs) {
        back.legs.push_back({leg.peer, leg.in, leg.out});
    }
    return back;
}

Routes routesFrom(const std::vector<std::vector<int>>& keyStartsByRank, int rank) {
    const auto count = [&](int from, int to, bool onlySolvent) {
        return keyStartsByRank[from][routeKey(to + 1, false)] -
               keyStartsByRank[from][routeKey(to, onlySolvent)];
    };
    Routes routes;
    for (int peer = 0; peer < std::ssize(keyStartsByRank); ++peer) {
        routes.add(peer, count(rank, peer, false), count(peer, rank, false));
        routes.receivedSolvent += count(peer, rank, true);
    }
    return routes;
}

Router::Router(const Communicator& ranks, const Stream& stream)
    : ranks_(ranks), stream_(stream), keyStarts_(stream, routeKey(ranks.size(), false) + 1) {}

std::uint32_t* Router::keysFor(int items) {
    items_ = items;
    sort_.reserve(stream_, items);
    return sort_.keys();
}

Routes Router::route() {
    sort_.sort(stream_, items_, routeKey(ranks_.size(), true));
    sort_.findStarts(stream_, keyStarts_.span());
    return routesFrom(ranks_.allGatherVectors(keyStarts_.fetch(stream_)), ranks_.rank());
}

}  // namespace lockstep
