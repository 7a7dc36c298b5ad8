#include "decomposition/barostat_link.hpp"

#include <algorithm>

namespace lockstep {
namespace {

int ppPartnerOf(const RankLayout& ranks, int pmeRank) {
    return ranks.firstClientOf(pmeRank - ranks.firstMeshRank());
}

std::unique_ptr<Channel> connectForBarostat(Transport& transport, int peer, const Stream& stream) {
    constexpr int kTag = 2;
    constexpr std::size_t kBytes = std::max(sizeof(GlobalSums), sizeof(Geometry));
    std::unique_ptr<Channel> channel = transport.connect(peer, kTag, stream);
    channel->reserve(kBytes, kBytes);
    return channel;
}

}  // namespace

BarostatLink::BarostatLink(Transport& transport, const RankLayout& ranks, int ownRank, const Stream& stream)
    : channel_(connectForBarostat(transport, ppPartnerOf(ranks, ownRank), stream)) {}

void BarostatLink::sendSums(const GlobalSums* sums) {
    channel_->startSend(std::as_bytes(std::span(sums, 1)));
    channel_->finishSend();
}

void BarostatLink::receiveBox(Geometry* geometry) {
    channel_->startReceive(std::as_writable_bytes(std::span(geometry, 1)));
    channel_->finishReceive();
}

BarostatLinks::BarostatLinks(Transport& transport, const RankLayout& ranks, int ownRank, const Stream& stream)
    : messages_(stream) {
    for (int pmeRank = ranks.ppRanks(); pmeRank < ranks.ranks(); ++pmeRank) {
        if (ppPartnerOf(ranks, pmeRank) == ownRank) {
            channels_.emplace_back(pmeRank, connectForBarostat(transport, pmeRank, stream));
        }
    }
    received_ = {stream, channels_.size()};
}

std::span<const GlobalSums> BarostatLinks::receiveSums() {
    messages_.clear();
    for (GlobalSums* sums = received_.data(); const auto& [peer, channel] : channels_) {
        messages_.add({channel.get(), peer, {}, std::as_writable_bytes(std::span(sums++, 1))});
    }
    messages_.start();
    messages_.finish();
    return received_.span();
}

void BarostatLinks::sendBox(const Geometry* geometry) {
    messages_.clear();
    for (const auto& [peer, channel] : channels_) {
        messages_.add({channel.get(), peer, std::as_bytes(std::span(geometry, 1)), {}});
    }
    messages_.start();
    messages_.finish();
}

}  // namespace lockstep
