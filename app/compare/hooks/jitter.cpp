#include "app/compare/hooks/jitter.hpp"

#include <chrono>
#include <thread>

#include "app/compare/hooks/hook_kernels.hpp"
#include "comm/transport/decorator.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep::compare {
namespace {

/// A channel that may pause before it starts or finishes a send or a receive.
class JitteryChannel final : public ChannelDecorator {
public:
    JitteryChannel(std::unique_ptr<Channel> inner, Jitter& jitter, const Stream& stream)
        : ChannelDecorator(std::move(inner)), jitter_(jitter), stream_(stream) {}

    void startSend(ConstBytes bytes) override {
        jitter_.perhapsDelay(stream_);
        ChannelDecorator::startSend(bytes);
    }
    void finishSend() override {
        jitter_.perhapsDelay(stream_);
        ChannelDecorator::finishSend();
    }
    void startReceive(Bytes bytes) override {
        jitter_.perhapsDelay(stream_);
        ChannelDecorator::startReceive(bytes);
    }
    void finishReceive() override {
        jitter_.perhapsDelay(stream_);
        ChannelDecorator::finishReceive();
    }

private:
    Jitter& jitter_;
    const Stream& stream_;
};

}  // namespace

std::unique_ptr<Channel> Jitter::wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) {
    return std::make_unique<JitteryChannel>(std::move(channel), *this, *info.stream);
}

void Jitter::perhapsDelay(const Stream& stream) {
    constexpr double kShareOfCalls = 0.125;
    constexpr double kCyclesPerMicrosecond = 1500;  // Near enough for any GPU.
    if (!std::bernoulli_distribution(kShareOfCalls)(random_)) {
        return;
    }
    const double microseconds = std::uniform_real_distribution(0.0, mostMicroseconds_)(random_);
    if (stream.onDevice() && std::bernoulli_distribution()(random_)) {
        launch(stream, 1, SpinDelay{static_cast<std::int64_t>(microseconds * kCyclesPerMicrosecond)});
    } else {
        std::this_thread::sleep_for(std::chrono::duration<double, std::micro>(microseconds));
    }
}

}  // namespace lockstep::compare
