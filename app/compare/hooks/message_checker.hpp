#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "app/step/channel_hook.hpp"

namespace lockstep::compare {

/// "halo", "pme" or "mesh".
const char* nameOf(ChannelInfo::Link link);

/// Identifies the messages that one rank sent to another over one link in one step.
struct MessageId {
    std::int64_t step = 0;
    ChannelInfo::Link link = ChannelInfo::Link::Halo;
    int sender = 0, receiver = 0;
};

/// Counts the bytes of every message, and checksums it as it leaves and as it arrives. The checksums are
/// queued on the channel's stream and read only every few steps, so that they are unlikely to hide a race.
class MessageChecker final : public ChannelHook {
public:
    /// One rank's end of a channel, and the bytes sent from it.
    struct ChannelStats {
        ChannelInfo::Link link = ChannelInfo::Link::Halo;
        int peer = 0, tag = 0;
        Side side = Side::Host;
        std::int64_t bytesSent = 0;
    };

    explicit MessageChecker(const Communicator& world) : world_(world) {}

    std::unique_ptr<Channel> wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) override;
    void forgetChannels() override { channels_.clear(); }
    void beforeStep(const StepWork& work) override;
    void afterStep(const StepWork& work) override;

    /// The first message that did not arrive as it was sent. Valid on rank 0 only.
    [[nodiscard]] const std::optional<MessageId>& firstCorrupted() const { return corrupted_; }
    /// What this rank was waiting for when its run failed, if it was a message.
    [[nodiscard]] const std::optional<MessageId>& awaited() const { return awaited_; }
    /// One for each of this rank's channels.
    [[nodiscard]] std::vector<ChannelStats> channelStats() const {
        return {channelStats_.begin(), channelStats_.end()};
    }

private:
    class CheckedChannel;

    void compareChecksums();

    const Communicator& world_;
    std::deque<ChannelStats> channelStats_;
    std::vector<CheckedChannel*> channels_;
    std::int64_t step_ = 0;
    int pendingSteps_ = 0;  ///< Finished steps whose checksums are not yet compared.
    std::optional<MessageId> corrupted_, awaited_;
};

}  // namespace lockstep::compare
