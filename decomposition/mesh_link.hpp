// The link between a particle rank and its mesh rank. Each step, positions with their charges go out and
// integer forces come back, slot for slot, so the mesh rank needs neither the topology nor the order of the
// atoms.
#pragma once

#include <memory>
#include <span>

#include "comm/transport.hpp"
#include "kernels/core/box.hpp"
#include "kernels/core/tally.hpp"

namespace lockstep {

/// The two arrays that the link keeps equal on both ranks, on the side of the stream that it is given.
struct LinkBuffers {
    std::span<Position> positions;
    std::span<FixedForce> forces;
};

/// Both ways together.
constexpr std::size_t linkBytesPerStep(int slots) {
    return slots * (sizeof(Position) + sizeof(FixedForce));
}

class ParticleEnd {
public:
    ParticleEnd(Transport& transport, int meshRank, const Stream& stream, LinkBuffers buffers);

    /// Once the stream has done its work so far, sends the positions and gives up the forces to be
    /// overwritten.
    void startExchange();
    void finishSendingPositions() { channel_->finishSend(); }
    /// After this, work on the stream sees the forces.
    void finishReceivingForces() { channel_->finishReceive(); }

private:
    std::unique_ptr<Channel> channel_;
    LinkBuffers buffers_;
};

class MeshEnd {
public:
    MeshEnd(Transport& transport, int particleRank, const Stream& stream, LinkBuffers buffers);

    /// After this, work on the stream sees the positions.
    void receivePositions();
    /// Sends the forces once the stream has done its work so far.
    void sendForces();

private:
    std::unique_ptr<Channel> channel_;
    LinkBuffers buffers_;
};

}  // namespace lockstep
