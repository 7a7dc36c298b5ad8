#pragma once

#include <array>
#include <cstdint>
#include <vector>

#include "app/step/channel_hook.hpp"

namespace lockstep::compare {

struct Injection {
    enum class Kind {
        Stale,  ///< The receiver gets the message of the step before.
        Flip,   ///< One bit changes.
        Drop,   ///< The receiver gets zeros.
        Hang    ///< The message never comes.
    };
    static constexpr std::array kNames{"stale", "flip", "drop", "hang"};

    Kind kind = Kind::Flip;
    std::int64_t step = 0;  ///< Not a run's first.
    ChannelInfo::Link link = ChannelInfo::Link::Halo;
};

/// Corrupts one message of a run: the forces on the link's busiest channel. A position may be that of an atom
/// that meets no other, but every force counts.
class Injector final : public ChannelHook {
public:
    Injector(const Injection& injection, const Communicator& world) : injection_(injection), world_(world) {}

    std::unique_ptr<Channel> wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) override;
    void beforeStep(const StepWork& work) override;

private:
    class Victim;

    Injection injection_;
    const Communicator& world_;
    std::vector<Victim*> candidates_;
    std::int64_t step_ = 0;
};

}  // namespace lockstep::compare
