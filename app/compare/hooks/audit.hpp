#pragma once

#include <cstdint>
#include <deque>
#include <optional>
#include <vector>

#include "app/step/channel_hook.hpp"

namespace lockstep::compare {

/// "halo", "pme" or "mesh".
const char* nameOf(ChannelInfo::Link link);

/// What one rank sent to another over a link in one step.
struct Delivery {
    std::int64_t step = 0;
    ChannelInfo::Link link = ChannelInfo::Link::Halo;
    int sender = 0, receiver = 0;
};

/// Counts the bytes of every message, and checksums it as it leaves and as it arrives. The checksums are
/// queued on the channel's stream and read only every few steps, so as to disturb a race little.
class Audit final : public ChannelHook {
public:
    struct Account {
        ChannelInfo::Link link = ChannelInfo::Link::Halo;
        int peer = 0, tag = 0;
        Side side = Side::Host;
        std::int64_t bytesSent = 0;
    };

    explicit Audit(const Communicator& world) : world_(world) {}

    std::unique_ptr<Channel> wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) override;
    void beforeStep(const StepWork& work) override;
    void afterStep(const StepWork& work) override;

    /// The first that did not arrive as it was sent. Only rank 0 knows.
    [[nodiscard]] const std::optional<Delivery>& firstCorrupted() const { return corrupted_; }
    /// What this rank was waiting for when its run failed, if it was a message.
    [[nodiscard]] const std::optional<Delivery>& awaited() const { return awaited_; }
    /// Of this rank's channels.
    [[nodiscard]] std::vector<Account> accounts() const { return {accounts_.begin(), accounts_.end()}; }

private:
    class AuditedChannel;

    void settle();

    const Communicator& world_;
    std::deque<Account> accounts_;
    std::vector<AuditedChannel*> channels_;
    std::int64_t step_ = 0;
    int unsettledSteps_ = 0;  ///< Before the present one.
    std::optional<Delivery> corrupted_, awaited_;
};

}  // namespace lockstep::compare
