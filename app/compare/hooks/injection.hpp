#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "app/step/channel_hook.hpp"

namespace lockstep::compare {

/// The fault that -inject asks for.
struct Injection {
    enum class Kind {
        Stale,  ///< The receiver gets the message of the step before.
        Flip,   ///< One bit changes.
        Drop,   ///< The receiver gets zeros.
        Hang    ///< The message never arrives.
    };
    static constexpr std::array kNames{"stale", "flip", "drop", "hang"};

    Kind kind = Kind::Flip;
    std::int64_t step = 0;  ///< Any but the run's first.
    ChannelInfo::Link link = ChannelInfo::Link::Halo;
};

/// Corrupts one message of a run: the forces on the link's busiest channel. A wrong force always changes the
/// result, whereas a wrong position may belong to a halo atom that interacts with nothing. Between
/// ranks that share a mesh, it corrupts the modes.
class Injector final : public ChannelHook {
public:
    Injector(const Injection& injection, const Communicator& world) : injection_(injection), world_(world) {}

    std::unique_ptr<Channel> wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) override;
    void forgetChannels() override { candidates_.clear(); }
    void beforeStep(const StepWork& work) override;

private:
    class FaultyChannel;

    Injection injection_;
    const Communicator& world_;
    std::vector<FaultyChannel*> candidates_;
    std::int64_t step_ = 0;
};

}  // namespace lockstep::compare
