#pragma once

#include <random>

#include "app/step/channel_hook.hpp"

namespace lockstep::compare {

/// Delays a rank, or its GPU's stream, at random around its messages, to expose missing synchronisation.
class Jitter final : public ChannelHook {
public:
    explicit Jitter(double mostMicroseconds) : mostMicroseconds_(mostMicroseconds) {}

    std::unique_ptr<Channel> wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) override;

    void perhapsDelay(const Stream& stream);

private:
    double mostMicroseconds_;
    std::mt19937 random_{std::random_device()()};
};

}  // namespace lockstep::compare
