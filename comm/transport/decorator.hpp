// Wraps the channels of any transport, so that their messages can be counted, delayed or checked.
#pragma once

#include <functional>
#include <utility>

#include "comm/transport/transport.hpp"

namespace lockstep {

/// Forwards every call to the inner channel. A subclass overrides those that it needs.
class ChannelDecorator : public Channel {
public:
    explicit ChannelDecorator(std::unique_ptr<Channel> inner) : inner_(std::move(inner)) {}

    void reserve(std::size_t sendBytes, std::size_t receiveBytes) override {
        inner_->reserve(sendBytes, receiveBytes);
    }
    void startSend(ConstBytes bytes) override { inner_->startSend(bytes); }
    void finishSend() override { inner_->finishSend(); }
    void startReceive(Bytes bytes) override { inner_->startReceive(bytes); }
    void finishReceive() override { inner_->finishReceive(); }

private:
    std::unique_ptr<Channel> inner_;
};

class DecoratedTransport final : public Transport {
public:
    /// Is given each new channel with the arguments of its `connect`, and returns the one to use instead.
    using Decorate =
        std::function<std::unique_ptr<Channel>(std::unique_ptr<Channel>, int peer, int tag, const Stream&)>;

    DecoratedTransport(std::unique_ptr<Transport> inner, Decorate decorate)
        : inner_(std::move(inner)), decorate_(std::move(decorate)) {}

    std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) override {
        return decorate_(inner_->connect(peer, tag, stream), peer, tag, stream);
    }
    void commit() override { inner_->commit(); }

private:
    std::unique_ptr<Transport> inner_;
    Decorate decorate_;
};

}  // namespace lockstep
