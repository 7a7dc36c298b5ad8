// A transport moves bytes between ranks and knows no physics.
#pragma once

#include <memory>

#include "comm/ranks/communicator.hpp"
#include "kernels/device/stream.hpp"

namespace lockstep {

class CopyBatch;

/// This rank's end of a persistent two-way connection. Its buffers are on the host or on the GPU, as its
/// stream is.
///
/// One send and one receive may be open at a time, and the two ends give the same size for each message.
/// Sizes may change from one message to the next and may be zero. The `start` calls never wait for the peer.
/// A `finish` call may wait until the peer has started the matching send or receive. Meanwhile all open
/// messages of this rank make progress, on every transport. They make none while the rank synchronises a
/// stream.
///
/// While the stream is being captured into a graph, `startSend` may wait until the peer has started to
/// receive. So start receiving from a peer before sending to it, and take peers in rank order.
///
/// The `finish` calls order work on the channel's stream only. The host, or another stream, must wait for
/// that stream before it touches the bytes.
class Channel {
public:
    virtual ~Channel() = default;

    /// Makes room for messages up to these sizes, from the next `Transport::commit` on. Room never shrinks.
    /// No message may be open on this channel.
    virtual void reserve(std::size_t sendBytes, std::size_t receiveBytes) = 0;

    /// Sends what `bytes` hold once the stream has done its work so far.
    virtual void startSend(ConstBytes bytes) = 0;
    /// After this, work queued on the stream may overwrite the bytes.
    virtual void finishSend() = 0;

    /// Lets `bytes` be overwritten once the stream has done its work so far.
    virtual void startReceive(Bytes bytes) = 0;
    /// After this, work queued on the stream sees the message.
    virtual void finishReceive() = 0;

    // The same two, but a transport that copies with a kernel may leave that to `batch`. They are complete
    // once the batch is queued.
    virtual void startSendIn(CopyBatch& /*batch*/, ConstBytes bytes) { startSend(bytes); }
    virtual void finishReceiveIn(CopyBatch& /*batch*/) { finishReceive(); }
};

/// All ranks make and destroy their transports together, in the same order. A destructor that runs because of
/// an exception does not wait for other ranks.
class Transport {
public:
    virtual ~Transport() = default;

    /// Another rank, `peer`, must connect with the same `tag`, from 0 to 9999, which tells apart this
    /// transport's channels between the two. Keep the channel until the transport's last use and destroy it
    /// first; `stream` must outlive it.
    virtual std::unique_ptr<Channel> connect(int peer, int tag, const Stream& stream) = 0;

    /// Makes new channels and reservations usable. Collective, with no message open. Unless something is new
    /// or has outgrown its slack, it costs at most three small collectives and does not wait for the GPU.
    virtual void commit() = 0;
};

/// The room to allocate for messages of `bytes`, so that the next few reservations fit too.
constexpr std::size_t withSlack(std::size_t bytes) {
    return bytes + bytes / 2;
}

/// Throws if `message` exceeds `room`, because too little was reserved.
void requireRoom(ConstBytes message, std::size_t room);

/// The part of `room` that `message` takes.
inline Bytes roomFor(ConstBytes message, Bytes room) {
    requireRoom(message, room.size());
    return room.first(message.size());
}

}  // namespace lockstep
