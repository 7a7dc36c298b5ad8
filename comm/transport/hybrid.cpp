#include "comm/transport/hybrid.hpp"

#include <algorithm>

#include "comm/transport/mailbox.hpp"
#include "comm/transport/peer_reach.hpp"

namespace lockstep {
namespace {

/// A channel whose transport is chosen at its first commit. Only then is it known whether the peer's buffers
/// are on the host or on a GPU.
class DeferredChannel final : public Channel {
public:
    DeferredChannel(int peer, int tag, const Stream& stream)
        : end_{peer, tag, stream.side()}, stream_(stream) {}

    [[nodiscard]] const ChannelEnd& end() const { return end_; }

    void connectOver(Transport& transport) {
        chosen_ = transport.connect(end_.peer, end_.tag, stream_);
        chosen_->reserve(sendBytes_, receiveBytes_);
    }

    void reserve(std::size_t sendBytes, std::size_t receiveBytes) override {
        sendBytes_ = std::max(sendBytes_, sendBytes);
        receiveBytes_ = std::max(receiveBytes_, receiveBytes);
        if (chosen_) {
            chosen_->reserve(sendBytes, receiveBytes);
        }
    }

    void startSend(ConstBytes bytes) override { chosen_->startSend(bytes); }
    void finishSend() override { chosen_->finishSend(); }
    void startReceive(Bytes bytes) override { chosen_->startReceive(bytes); }
    void finishReceive() override { chosen_->finishReceive(); }
    void startSendIn(CopyBatch& batch, ConstBytes bytes) override { chosen_->startSendIn(batch, bytes); }
    void finishReceiveIn(CopyBatch& batch) override { chosen_->finishReceiveIn(batch); }

private:
    ChannelEnd end_;
    const Stream& stream_;
    std::size_t sendBytes_ = 0, receiveBytes_ = 0;
    std::unique_ptr<Channel> chosen_;
};

class HybridTransport final : public Transport {
public:
    HybridTransport(const Communicator& world, std::unique_ptr<Transport> inReach,
                    std::unique_ptr<Transport> fallback)
        : world_(world), inReach_(std::move(inReach)), fallback_(std::move(fallback)) {}

    std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) override {
        auto channel = std::make_unique<DeferredChannel>(peer, tag, stream);
        undecided_.push_back(channel.get());
        return channel;
    }

    void commit() override {
        if (world_.onAnyRank(!undecided_.empty())) {
            decide();
        }
        inReach_->commit();
        if (fallback_) {
            fallback_->commit();
        }
    }

private:
    void decide() {
        std::vector<ChannelEnd> ownEnds(undecided_.size());
        std::ranges::transform(undecided_, ownEnds.begin(), &DeferredChannel::end);
        const std::vector<std::vector<ChannelEnd>> ends = world_.allGatherVectors(ownEnds);
        const PeerReach reach(world_, std::ranges::count(ownEnds, Side::Device, &ChannelEnd::side) > 0);
        world_.collectively([&] {
            for (DeferredChannel* channel : undecided_) {
                const ChannelEnd& end = channel->end();
                const Side peerSide = ends[end.peer][otherEndOf(ends, world_.rank(), end)].side;
                const std::string obstacle =
                    reach.obstacleBetween({world_.rank(), end.side}, {end.peer, peerSide});
                if (!obstacle.empty() && !fallback_) {
                    throw Error(ExitCode::Unavailable, obstacle);
                }
                channel->connectOver(obstacle.empty() ? *inReach_ : *fallback_);
            }
        });
        undecided_.clear();
    }

    const Communicator& world_;
    std::unique_ptr<Transport> inReach_, fallback_;
    std::vector<DeferredChannel*> undecided_;
};

}  // namespace

std::unique_ptr<Transport> makeHybridTransport(const Communicator& world, std::unique_ptr<Transport> inReach,
                                               std::unique_ptr<Transport> fallback) {
    return std::make_unique<HybridTransport>(world, std::move(inReach), std::move(fallback));
}

}  // namespace lockstep
