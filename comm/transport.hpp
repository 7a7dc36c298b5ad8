// A transport moves bytes between ranks and knows no physics.
#pragma once

#include <array>
#include <memory>
#include <string_view>

#include "comm/communicator.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

/// This rank's end of a lasting two-way connection, for buffers on the side of one stream.
///
/// One send and one receive may be open at a time, and the two ends give the same size for each message.
/// Sizes may change from one message to the next and may be zero; a channel grows whatever memory it needs by
/// itself. The `start` calls never wait for the peer. While any `finish` call waits, all open messages of the
/// transport move.
class Channel {
public:
    virtual ~Channel() = default;

    /// Sends what `bytes` hold once the stream has done its work so far.
    virtual void startSend(ConstBytes bytes) = 0;
    /// After this, `bytes` may be overwritten.
    virtual void finishSend() = 0;

    /// Lets `bytes` be overwritten once the stream has done its work so far.
    virtual void startReceive(Bytes bytes) = 0;
    /// After this, work queued on the stream sees the message.
    virtual void finishReceive() = 0;
};

class Transport {
public:
    virtual ~Transport() = default;

    /// The peer must connect with the same `tag`, which tells apart channels between the same two ranks. The
    /// transport and `stream` must outlive the channel.
    virtual std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) = 0;
};

enum class TransportKind { Staged, Direct };
inline constexpr std::array kTransportKinds{TransportKind::Staged, TransportKind::Direct};

std::string_view nameOf(TransportKind kind);
std::unique_ptr<Transport> makeTransport(TransportKind kind, const Communicator& world);

}  // namespace lockstep
