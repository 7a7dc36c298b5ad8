#include "app/compare/hooks/injection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/compare/hooks/hook_kernels.hpp"
#include "comm/transport/decorator.hpp"
#include "decomposition/mesh/split_solver.hpp"
#include "kernels/core/box.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep::compare {

class Injector::FaultyChannel final : public ChannelDecorator {
public:
    FaultyChannel(std::unique_ptr<Channel> inner, const Injector& injector, const ChannelInfo& info)
        : ChannelDecorator(std::move(inner)), injector_(injector), peer_(info.peer), stream_(*info.stream) {}

    /// The size of the force message that arrived one step before the injection.
    [[nodiscard]] std::size_t previousBytes() const { return previousBytes_; }
    void arm() { armed_ = true; }

    void reserve(std::size_t sendBytes, std::size_t receiveBytes) override {
        ChannelDecorator::reserve(sendBytes, receiveBytes);
        previous_.grow(memoryOn(stream_.side()), receiveBytes, stream_);
        sent_ = 0;  // So that a repartition's messages are not mistaken for forces.
    }
    void startSend(ConstBytes bytes) override {
        sending_ = bytes.size();
        ChannelDecorator::startSend(bytes);
    }
    void finishSend() override {
        ChannelDecorator::finishSend();
        sent_ = sending_;
    }
    void startReceive(Bytes bytes) override {
        message_ = bytes;
        ChannelDecorator::startReceive(bytes);
    }

    void finishReceive() override {
        ChannelDecorator::finishReceive();
        // A force message is recognised by its size: one force for each position that was sent.
        const bool holdsForces = message_.size() * sizeof(Position) == sent_ * sizeof(FixedForce);
        if (message_.empty() || !(holdsForces || injector_.injection_.link == ChannelInfo::Link::Mesh)) {
            return;
        }
        if (std::exchange(armed_, false)) {
            corrupt();
        } else if (injector_.step_ + 1 == injector_.injection_.step && previousBytes_ == 0) {
            previousBytes_ = message_.size();
            stream_.copy(roomFor(message_, previous_.span()).data(), message_.data(), message_.size());
        }
    }

private:
    void corrupt() const {
        switch (injector_.injection_.kind) {
            case Injection::Kind::Stale:
                stream_.copy(message_.data(), previous_.data(), std::min(message_.size(), previousBytes_));
                break;
            case Injection::Kind::Flip:
                launch(stream_, 1, FlipBit{reinterpret_cast<std::uint32_t*>(message_.data())});
                break;
            case Injection::Kind::Drop:
                stream_.clear(message_.data(), message_.size());
                break;
            case Injection::Kind::Hang:
                injector_.world_.waitForMessage([] { return false; },
                                                fmt::format("a message from rank {}", peer_));
                break;
        }
    }

    const Injector& injector_;
    int peer_;
    const Stream& stream_;
    std::size_t sending_ = 0, sent_ = 0, previousBytes_ = 0;
    Bytes message_;
    Buffer<std::byte> previous_;
    bool armed_ = false;
};

std::unique_ptr<Channel> Injector::wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) {
    if (info.link != injection_.link ||
        (info.link == ChannelInfo::Link::Mesh && info.tag != MeshTeam::kFirstTag)) {
        return channel;
    }
    auto faulty = std::make_unique<FaultyChannel>(std::move(channel), *this, info);
    candidates_.push_back(faulty.get());
    return faulty;
}

void Injector::beforeStep(const StepWork& work) {
    step_ = work.step;
    if (step_ != injection_.step) {
        return;
    }
    const auto busiest = std::ranges::max_element(candidates_, {}, &FaultyChannel::previousBytes);
    const std::size_t bytes = candidates_.empty() ? 0 : (*busiest)->previousBytes();
    const std::vector<std::size_t> bytesByRank = world_.allGather(bytes);
    if (bytes > 0 && std::ranges::max_element(bytesByRank) - bytesByRank.begin() == world_.rank()) {
        (*busiest)->arm();
    }
}

}  // namespace lockstep::compare
