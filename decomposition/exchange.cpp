#include "decomposition/exchange.hpp"

#include <algorithm>

namespace lockstep {

void Exchange::reserve(const Routes& routes, std::size_t mostBytesPerSlot) {
    for (const Routes::Leg& leg : routes.legs) {
        if (leg.peer == ownRank_) {
            continue;
        }
        std::unique_ptr<Channel>& channel = channels_[leg.peer];
        if (!channel) {
            channel = transport_.connect(leg.peer, static_cast<int>(tag_), stream_);
        }
        const std::size_t bytes = mostBytesPerSlot * groupSize_ * std::max(leg.out.count, leg.in.count);
        channel->reserve(bytes, bytes);
    }
}

void Exchange::startBytes(const Routes& routes, const std::byte* out, std::byte* in,
                          std::size_t bytesPerGroup) {
    for (const Routes::Leg& leg : routes.legs) {
        const ConstBytes outgoing(out + leg.out.first * bytesPerGroup, leg.out.count * bytesPerGroup);
        const Bytes incoming(in + leg.in.first * bytesPerGroup, leg.in.count * bytesPerGroup);
        if (leg.peer == ownRank_) {
            stream_.copy(incoming.data(), outgoing.data(), outgoing.size());
            continue;
        }
        Channel* channel = channels_.at(leg.peer).get();
        if (!incoming.empty()) {
            receiving_.emplace_back(channel)->startReceive(incoming);
        }
        if (!outgoing.empty()) {
            sending_.emplace_back(channel)->startSend(outgoing);
        }
    }
}

void Exchange::finish() {
    std::ranges::for_each(receiving_, &Channel::finishReceive);
    std::ranges::for_each(sending_, &Channel::finishSend);
    receiving_.clear();
    sending_.clear();
}

}  // namespace lockstep
