// The link between a PP rank and the rank that holds the mesh. Each step, positions with their charges
// go out and integer forces come back, slot for slot, so the mesh needs neither the topology nor the order of
// the atoms.
#pragma once

#include <memory>

#include "comm/transport/transport.hpp"
#include "kernels/pme/mesh_work.hpp"

namespace lockstep {

/// Either end of the link, ordered against a stream on the side of its arrays. It follows the rules of
/// `Channel`.
class PmeLinkEnd {
public:
    PmeLinkEnd(Transport& transport, int peer, const Stream& stream);

    /// Sets the arrays to use from now on. The transport must be committed before the next message.
    void attach(MeshAtoms atoms);
    [[nodiscard]] const MeshAtoms& atoms() const { return atoms_; }
    [[nodiscard]] int peer() const { return peer_; }

    // On the PP rank.
    void startSendingPositions() { channel_->startSend(std::as_bytes(atoms_.positions)); }
    void startReceivingForces() { channel_->startReceive(std::as_writable_bytes(atoms_.forces)); }

    // On the rank that holds the mesh.
    void startReceivingPositions() { channel_->startReceive(std::as_writable_bytes(atoms_.positions)); }
    void startSendingForces() { channel_->startSend(std::as_bytes(atoms_.forces)); }

    void finishSending() { channel_->finishSend(); }
    void finishReceiving() { channel_->finishReceive(); }

private:
    int peer_;
    std::unique_ptr<Channel> channel_;
    MeshAtoms atoms_;
};

}  // namespace lockstep
