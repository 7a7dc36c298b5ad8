#include "app/compare/hooks/message_checker.hpp"

#include <array>
#include <map>
#include <tuple>

#include "app/compare/hooks/hook_kernels.hpp"
#include "comm/transport/decorator.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep::compare {
namespace {

constexpr int kMostPendingSteps = 32;

/// The sender's checksum, or the receiver's negated, so that the two cancel.
struct ChecksumEntry {
    MessageId message;
    std::int64_t checksum = 0;
};

}  // namespace

const char* nameOf(ChannelInfo::Link link) {
    return std::array{"halo", "pme", "mesh"}.at(static_cast<std::size_t>(link));
}

class MessageChecker::CheckedChannel final : public ChannelDecorator {
public:
    CheckedChannel(std::unique_ptr<Channel> inner, MessageChecker& checker, ChannelStats& stats,
                   const Stream& stream)
        : ChannelDecorator(std::move(inner)),
          checker_(checker),
          stats_(stats),
          stream_(stream),
          sent_(stream, kMostPendingSteps),
          received_(stream, kMostPendingSteps) {}

    void startSend(ConstBytes bytes) override {
        stats_.bytesSent += std::ssize(bytes);
        add(bytes, sent_);
        ChannelDecorator::startSend(bytes);
    }
    void startReceive(Bytes bytes) override {
        message_ = bytes;
        ChannelDecorator::startReceive(bytes);
    }
    void finishReceive() override {
        checker_.awaited_ = {checker_.step_, stats_.link, stats_.peer, checker_.world_.rank()};
        ChannelDecorator::finishReceive();
        checker_.awaited_.reset();
        add(std::exchange(message_, {}), received_);
    }

    /// Waits for the stream, and moves the checksums of the latest `steps` to `entries`.
    void drain(int steps, std::vector<ChecksumEntry>& entries) const {
        const std::vector<Checksum> sent = sent_.fetch(stream_);
        const std::vector<Checksum> received = received_.fetch(stream_);
        const int rank = checker_.world_.rank();
        for (int index = 0; index < steps; ++index) {
            const std::int64_t step = checker_.step_ - steps + 1 + index;
            entries.push_back({{step, stats_.link, rank, stats_.peer}, sent[index].values[0]});
            entries.push_back({{step, stats_.link, stats_.peer, rank}, -received[index].values[0]});
        }
        stream_.clear(sent_.data(), sent_.size());
        stream_.clear(received_.data(), received_.size());
    }

private:
    void add(ConstBytes message, const Buffer<Checksum>& bySteps) const {
        launchSumming(stream_, static_cast<int>((message.size() + 3) / 4),
                      AddToChecksum{message.data(), message.size()}, bySteps.data() + checker_.pendingSteps_);
    }

    MessageChecker& checker_;
    ChannelStats& stats_;
    const Stream& stream_;
    Buffer<Checksum> sent_, received_;
    Bytes message_;
};

std::unique_ptr<Channel> MessageChecker::wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) {
    channelStats_.push_back({info.link, info.peer, info.tag, info.stream->side()});
    auto checked =
        std::make_unique<CheckedChannel>(std::move(channel), *this, channelStats_.back(), *info.stream);
    channels_.push_back(checked.get());
    return checked;
}

void MessageChecker::beforeStep(const StepWork& work) {
    step_ = work.step;
}

/// A step that computes globals may end the run with an error, so all pending checksums are compared first.
void MessageChecker::afterStep(const StepWork& work) {
    if (++pendingSteps_ == kMostPendingSteps || work.computesGlobals) {
        compareChecksums();
        pendingSteps_ = 0;
    }
}

void MessageChecker::compareChecksums() {
    world_.barrier();  // Once all ranks have queued the step, waiting for a stream holds up no message.
    std::vector<ChecksumEntry> own;
    for (const CheckedChannel* channel : channels_) {
        channel->drain(pendingSteps_, own);
    }
    std::map<std::tuple<std::int64_t, ChannelInfo::Link, int, int>, std::int64_t> sums;
    for (const std::vector<ChecksumEntry>& entries : world_.gatherVectorsOnRoot(own)) {
        for (const auto& [message, checksum] : entries) {
            sums[{message.step, message.link, message.sender, message.receiver}] += checksum;
        }
    }
    for (const auto& [key, sum] : sums) {
        if (sum != 0 && !corrupted_) {
            const auto [step, link, sender, receiver] = key;
            corrupted_ = {step, link, sender, receiver};
        }
    }
}

}  // namespace lockstep::compare
