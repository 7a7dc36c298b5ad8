#include "comm/transport/message_log.hpp"

#include <algorithm>

#include "comm/ranks/replay.hpp"
#include "comm/transport/copy_batch.hpp"
#include "comm/transport/decorator.hpp"

namespace lockstep {
namespace {

class RecordingChannel final : public ChannelDecorator {
public:
    RecordingChannel(std::unique_ptr<Channel> inner, const Stream& stream, MessageLog& log,
                     std::vector<ConstBytes>& messages)
        : ChannelDecorator(std::move(inner)), stream_(stream), log_(log), messages_(messages) {}

    void startReceive(Bytes bytes) override { ChannelDecorator::startReceive(incoming_ = bytes); }
    void finishReceive() override {
        ChannelDecorator::finishReceive();
        messages_.push_back(log_.keep(stream_, incoming_));
    }

private:
    const Stream& stream_;
    MessageLog& log_;
    std::vector<ConstBytes>& messages_;
    Bytes incoming_;
};

class ReplayingChannel final : public Channel {
public:
    ReplayingChannel(const Stream& stream, const std::vector<ConstBytes>& messages)
        : stream_(stream),
          messages_(stream, messages),
          playback_(stream,
                    std::vector{gpu::Playback{messages_.data(), static_cast<unsigned>(messages.size())}}) {}

    void reserve(std::size_t /*sendBytes*/, std::size_t /*receiveBytes*/) override {}
    void startSend(ConstBytes /*bytes*/) override {}
    void finishSend() override {}
    void startReceive(Bytes bytes) override { incoming_ = bytes; }
    void finishReceive() override {
        CopyBatch batch(stream_);
        finishReceiveIn(batch);
        batch.queue();
    }
    void finishReceiveIn(CopyBatch& batch) override {
        gpu::Playback* playback = playback_.data();
        if (stream_.onDevice()) {
            batch.add({.to = incoming_.data(), .bytes = incoming_.size(), .playback = playback});
        } else if (playback->next < playback->count &&
                   playback->messages[playback->next].size() == incoming_.size()) {
            batch.add({incoming_.data(), playback->messages[playback->next++].data(), incoming_.size()});
        } else {
            throw strayedFromRecording();
        }
    }

private:
    const Stream& stream_;
    Buffer<ConstBytes> messages_;
    Buffer<gpu::Playback> playback_;
    Bytes incoming_;
};

class ReplayingTransport final : public Transport {
public:
    explicit ReplayingTransport(MessageLog& log) : log_(log) {}

    std::unique_ptr<Channel> connect(int /*peer*/, int /*tag*/, const Stream& stream) override {
        return std::make_unique<ReplayingChannel>(stream, log_.takeChannel());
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
            return std::make_unique<RecordingChannel>(std::move(channel), stream, *this,
                                                      channels_.emplace_back());
        });
}

std::unique_ptr<Transport> MessageLog::replaying() {
    return std::make_unique<ReplayingTransport>(*this);
}

ConstBytes MessageLog::keep(const Stream& stream, ConstBytes message) {
    // Nothing is freed while messages are under way, since that would wait for other ranks' kernels.
    constexpr std::size_t kBlockBytes = std::size_t{1} << 26U;
    constexpr std::size_t kAlignment = 256;
    const std::size_t room = (message.size() + kAlignment - 1) / kAlignment * kAlignment;
    Bytes& unused = unused_[static_cast<int>(stream.side())];
    if (unused.size() < room) {
        unused = blocks_.emplace_back(memoryOn(stream.side()), std::max(room, kBlockBytes)).span();
    }
    const Bytes copy = unused.first(message.size());
    unused = unused.subspan(room);
    stream.copy(copy.data(), message.data(), message.size());
    return copy;
}

std::vector<ConstBytes> MessageLog::takeChannel() {
    if (channels_.empty()) {
        throw strayedFromRecording();
    }
    std::vector<ConstBytes> messages = std::move(channels_.front());
    channels_.pop_front();
    return messages;
}

}  // namespace lockstep
