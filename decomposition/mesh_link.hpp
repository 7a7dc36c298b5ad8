// The link between PP ranks and their PME rank. Each step, positions with their charges go out and integer
// forces come back, slot for slot, so the mesh needs neither the topology nor the order of the atoms. Both
// ends are ordered against a stream on the side of their arrays, and follow the rules of `Channel`.
#pragma once

#include <memory>

#include "comm/transport/message_group.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/pme/mesh_work.hpp"

namespace lockstep {

/// The end of a PP rank.
class PmeLink {
public:
    PmeLink(Transport& transport, int peer, const Stream& stream);

    /// Sets the arrays to use from now on. The transport must be committed before the next message.
    void attach(MeshAtoms atoms);
    [[nodiscard]] const MeshAtoms& atoms() const { return atoms_; }
    [[nodiscard]] int peer() const { return peer_; }

    void start();
    void finishSendingPositions();
    void finishReceivingForces();

private:
    int peer_;
    std::unique_ptr<Channel> channel_;
    CopyBatch batch_;
    MeshAtoms atoms_;
};

/// The ends of a PME rank. The atoms of all its clients lie in one array, so that they are spread together.
class PmeClients {
public:
    /// The clients are the ranks from `first` to just before `end`.
    PmeClients(Transport& transport, int first, int end, const Stream& stream);

    /// Makes room for the `slots` of each client. The transport must be committed before the next message.
    void attach(std::span<const int> slots);
    /// Slots between two clients' atoms have no charge.
    [[nodiscard]] const MeshAtoms& atoms() const { return atoms_; }
    [[nodiscard]] int firstSlotOf(int client) const { return firstSlots_[client]; }

    [[nodiscard]] MessageGroup& positions() { return positionMessages_; }
    [[nodiscard]] MessageGroup& forces() { return forceMessages_; }

private:
    int first_;
    const Stream& stream_;
    std::vector<std::unique_ptr<Channel>> channels_;
    std::vector<int> firstSlots_;
    Buffer<Position> positions_;
    Buffer<FixedForce> forces_;
    MeshAtoms atoms_;
    MessageGroup positionMessages_, forceMessages_;
};

}  // namespace lockstep
