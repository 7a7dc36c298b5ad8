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

void Exchange::setMessages(const Routes& routes, const std::byte* out, std::byte* in,
                           std::size_t bytesPerGroup) {
    messages_.clear();
    for (const Routes::Leg& leg : routes.legs) {
        const ConstBytes outgoing(out + leg.out.first * bytesPerGroup, leg.out.count * bytesPerGroup);
        const Bytes incoming(in + leg.in.first * bytesPerGroup, leg.in.count * bytesPerGroup);
        if (leg.peer == ownRank_) {
            stream_.copy(incoming.data(), outgoing.data(), outgoing.size());
        } else {
            messages_.add({channels_.at(leg.peer).get(), leg.peer, outgoing, incoming});
        }
    }
}

}  // namespace lockstep
