#include "app/compare/hooks/injection.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "app/compare/hooks/hook_work.hpp"
#include "comm/transport/decorator.hpp"
#include "kernels/core/box.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep::compare {

class Injector::Victim final : public ChannelDecorator {
public:
    Victim(std::unique_ptr<Channel> inner, const Injector& injector, const ChannelInfo& info)
        : ChannelDecorator(std::move(inner)), injector_(injector), peer_(info.peer), stream_(*info.stream) {}

    /// The size of the forces that came in the step before the injection's.
    [[nodiscard]] std::size_t earlierBytes() const { return earlierBytes_; }
    void arm() { armed_ = true; }

    void reserve(std::size_t sendBytes, std::size_t receiveBytes) override {
        ChannelDecorator::reserve(sendBytes, receiveBytes);
        earlier_.grow(memoryOn(stream_.side()), receiveBytes, stream_);
        sent_ = 0;  // A repartition's own messages answer nothing.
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
        // Forces answer the positions that were sent, slot for slot.
        if (message_.empty() || message_.size() * sizeof(Position) != sent_ * sizeof(FixedForce)) {
            return;
        }
        if (std::exchange(armed_, false)) {
            corrupt();
        } else if (injector_.step_ + 1 == injector_.injection_.step && earlierBytes_ == 0) {
            earlierBytes_ = message_.size();
            stream_.copy(roomFor(message_, earlier_.span()).data(), message_.data(), message_.size());
        }
    }

private:
    void corrupt() const {
        switch (injector_.injection_.kind) {
            case Injection::Kind::Stale:
                stream_.copy(message_.data(), earlier_.data(), std::min(message_.size(), earlierBytes_));
                break;
            case Injection::Kind::Flip:
                launch(stream_, 1, FlipBit{reinterpret_cast<std::uint32_t*>(message_.data())});
                break;
            case Injection::Kind::Drop:
                stream_.clear(message_.data(), message_.size());
                break;
            case Injection::Kind::Hang:
                injector_.world_.waitUntil([] { return false; },
                                           fmt::format("a message from rank {}", peer_));
                break;
        }
    }

    const Injector& injector_;
    int peer_;
    const Stream& stream_;
    std::size_t sending_ = 0, sent_ = 0, earlierBytes_ = 0;
    Bytes message_;
    Buffer<std::byte> earlier_;
    bool armed_ = false;
};

std::unique_ptr<Channel> Injector::wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) {
    if (info.link != injection_.link) {
        return channel;
    }
    auto victim = std::make_unique<Victim>(std::move(channel), *this, info);
    candidates_.push_back(victim.get());
    return victim;
}

void Injector::beforeStep(const StepWork& work) {
    step_ = work.step;
    if (step_ != injection_.step) {
        return;
    }
    const auto busiest = std::ranges::max_element(candidates_, {}, &Victim::earlierBytes);
    const std::size_t bytes = candidates_.empty() ? 0 : (*busiest)->earlierBytes();
    const std::vector<std::size_t> offers = world_.allGather(bytes);
    if (bytes > 0 && std::ranges::max_element(offers) - offers.begin() == world_.rank()) {
        (*busiest)->arm();
    }
}

}  // namespace lockstep::compare
