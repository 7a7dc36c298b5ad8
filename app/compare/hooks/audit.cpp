#include "app/compare/hooks/audit.hpp"

#include <array>
#include <map>
#include <tuple>

#include "app/compare/hooks/hook_work.hpp"
#include "comm/transport/decorator.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep::compare {
namespace {

constexpr int kMostUnsettledSteps = 32;

/// The sender's checksum, or the receiver's negated, so that the two cancel.
struct Entry {
    Delivery delivery;
    std::int64_t checksum = 0;
};

}  // namespace

const char* nameOf(ChannelInfo::Link link) {
    return std::array{"halo", "pme", "mesh"}.at(static_cast<std::size_t>(link));
}

class Audit::AuditedChannel final : public ChannelDecorator {
public:
    AuditedChannel(std::unique_ptr<Channel> inner, Audit& audit, Account& account, const Stream& stream)
        : ChannelDecorator(std::move(inner)),
          audit_(audit),
          account_(account),
          stream_(stream),
          sent_(stream, kMostUnsettledSteps),
          received_(stream, kMostUnsettledSteps) {}

    void startSend(ConstBytes bytes) override {
        account_.bytesSent += std::ssize(bytes);
        add(bytes, sent_);
        ChannelDecorator::startSend(bytes);
    }
    void startReceive(Bytes bytes) override {
        message_ = bytes;
        ChannelDecorator::startReceive(bytes);
    }
    void finishReceive() override {
        audit_.awaited_ = {audit_.step_, account_.link, account_.peer, audit_.world_.rank()};
        ChannelDecorator::finishReceive();
        audit_.awaited_.reset();
        add(std::exchange(message_, {}), received_);
    }

    /// Waits for the stream, and moves the checksums of the latest `steps` to `entries`.
    void drain(int steps, std::vector<Entry>& entries) const {
        const std::vector<Checksum> sent = sent_.fetch(stream_);
        const std::vector<Checksum> received = received_.fetch(stream_);
        const int rank = audit_.world_.rank();
        for (int index = 0; index < steps; ++index) {
            const std::int64_t step = audit_.step_ - steps + 1 + index;
            entries.push_back({{step, account_.link, rank, account_.peer}, sent[index].values[0]});
            entries.push_back({{step, account_.link, account_.peer, rank}, -received[index].values[0]});
        }
        stream_.clear(sent_.data(), sent_.size());
        stream_.clear(received_.data(), received_.size());
    }

private:
    void add(ConstBytes message, const Buffer<Checksum>& bySteps) const {
        launchSumming(stream_, static_cast<int>((message.size() + 3) / 4),
                      AddToChecksum{message.data(), message.size()}, bySteps.data() + audit_.unsettledSteps_);
    }

    Audit& audit_;
    Account& account_;
    const Stream& stream_;
    Buffer<Checksum> sent_, received_;
    Bytes message_;
};

std::unique_ptr<Channel> Audit::wrap(std::unique_ptr<Channel> channel, const ChannelInfo& info) {
    accounts_.push_back({info.link, info.peer, info.tag, info.stream->side()});
    auto audited =
        std::make_unique<AuditedChannel>(std::move(channel), *this, accounts_.back(), *info.stream);
    channels_.push_back(audited.get());
    return audited;
}

void Audit::beforeStep(const StepWork& work) {
    step_ = work.step;
}

/// A review may end the run, so nothing is left unsettled before one.
void Audit::afterStep(const StepWork& work) {
    if (++unsettledSteps_ == kMostUnsettledSteps || work.computesGlobals) {
        settle();
        unsettledSteps_ = 0;
    }
}

void Audit::settle() {
    world_.barrier();  // Once all ranks have queued the step, waiting for a stream holds up no message.
    std::vector<Entry> own;
    for (const AuditedChannel* channel : channels_) {
        channel->drain(unsettledSteps_, own);
    }
    std::map<std::tuple<std::int64_t, ChannelInfo::Link, int, int>, std::int64_t> balances;
    for (const std::vector<Entry>& entries : world_.gatherVectorsOnRoot(own)) {
        for (const auto& [delivery, checksum] : entries) {
            balances[{delivery.step, delivery.link, delivery.sender, delivery.receiver}] += checksum;
        }
    }
    for (const auto& [key, balance] : balances) {
        if (balance != 0 && !corrupted_) {
            const auto [step, link, sender, receiver] = key;
            corrupted_ = {step, link, sender, receiver};
        }
    }
}

}  // namespace lockstep::compare
