#include "comm/transport/message_log.hpp"

#include <algorithm>

#include "comm/ranks/replay.hpp"
#include "comm/transport/copy_batch.hpp"
#include "comm/transport/decorator.hpp"

namespace lockstep {
namespace {

class RecordingChannel final : public ChannelDecorator {
public:
    RecordingChannel(std::unique_ptr<Channel> inner, const Stream& stream, MessageLog& log)
        : ChannelDecorator(std::move(inner)), stream_(stream), log_(log) {}

    void startReceive(Bytes bytes) override { ChannelDecorator::startReceive(incoming_ = bytes); }
    void finishReceive() override {
        ChannelDecorator::finishReceive();
        log_.append(stream_, incoming_);
    }

private:
    const Stream& stream_;
    MessageLog& log_;
    Bytes incoming_;
};

class ReplayingChannel final : public Channel {
public:
    ReplayingChannel(const Stream& stream, MessageLog& log) : stream_(stream), log_(log) {}

    void reserve(std::size_t /*sendBytes*/, std::size_t /*receiveBytes*/) override {}
    void startSend(ConstBytes /*bytes*/) override {}
    void finishSend() override {}
    void startReceive(Bytes bytes) override { incoming_ = bytes; }
    void finishReceive() override {
        stream_.copy(incoming_.data(), log_.take(incoming_.size()).data(), incoming_.size());
    }
    void finishReceiveIn(CopyBatch& batch) override {
        batch.add({incoming_.data(), log_.take(incoming_.size()).data(), incoming_.size()});
    }

private:
    const Stream& stream_;
    MessageLog& log_;
    Bytes incoming_;
};

class ReplayingTransport final : public Transport {
public:
    explicit ReplayingTransport(MessageLog& log) : log_(log) {}

    std::unique_ptr<Channel> connect(int /*peer*/, int /*tag*/, const Stream& stream) override {
        return std::make_unique<ReplayingChannel>(stream, log_);
    }
    void commit() override {}

private:
    MessageLog& log_;
};

}  // namespace

std::unique_ptr<Transport> MessageLog::recording(std::unique_ptr<Transport> inner) {
    return std::make_unique<DecoratedTransport>(
        std::move(inner),
        [this](std::unique_ptr<Channel> channel, int /*peer*/, int /*tag*/, const Stream& stream) {
            return std::make_unique<RecordingChannel>(std::move(channel), stream, *this);
        });
}

std::unique_ptr<Transport> MessageLog::replaying() {
    return std::make_unique<ReplayingTransport>(*this);
}

void MessageLog::append(const Stream& stream, ConstBytes message) {
    // Nothing is freed while messages are under way, since that would wait for other ranks' kernels.
    constexpr std::size_t kBlockBytes = std::size_t{1} << 26U;
    constexpr std::size_t kAlignment = 256;
    const std::size_t room = (message.size() + kAlignment - 1) / kAlignment * kAlignment;
    Bytes& unused = unused_[static_cast<int>(stream.side())];
    if (unused.size() < room) {
        unused = blocks_.emplace_back(memoryOn(stream.side()), std::max(room, kBlockBytes)).span();
    }
    messages_.push_back(unused.first(message.size()));
    unused = unused.subspan(room);
    stream.copy(messages_.back().data(), message.data(), message.size());
}

ConstBytes MessageLog::take(std::size_t bytes) {
    if (messages_.empty() || messages_.front().size() != bytes) {
        throw strayedFromRecording();
    }
    const ConstBytes message = messages_.front();
    messages_.pop_front();
    return message;
}

}  // namespace lockstep
