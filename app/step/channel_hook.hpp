#pragma once

#include <memory>

#include "app/step/schedule.hpp"
#include "comm/transport/transport.hpp"

namespace lockstep {

/// One rank's end of a channel.
struct ChannelInfo {
    enum class Link {
        Halo,
        Pme,  ///< Between a PP rank and its PME rank.
        Mesh  ///< Between the ranks that share a mesh.
    };

    Link link = Link::Halo;
    int peer = 0, tag = 0;
    const Stream* stream = nullptr;
};

/// Watches or disturbs one rank's messages for one run. All ranks have the same kinds of hook.
class ChannelHook {
public:
    virtual ~ChannelHook() = default;

    /// The channel to use instead of `channel`. It lasts to the end of the run, or until `forgetChannels`.
    virtual std::unique_ptr<Channel> wrap(std::unique_ptr<Channel> channel, const ChannelInfo& /*info*/) {
        return channel;
    }
    /// The run goes back to an earlier step, with new channels.
    virtual void forgetChannels() {}

    // Around the queueing of each step, when no message is open. They may be collective.
    virtual void beforeStep(const StepWork& /*work*/) {}
    virtual void afterStep(const StepWork& /*work*/) {}
};

}  // namespace lockstep
