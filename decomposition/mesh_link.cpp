#include "decomposition/mesh_link.hpp"

namespace lockstep {
namespace {

constexpr int kLinkTag = 1;

/// Positions are the larger of the two messages.
void reserveFor(Channel& channel, std::span<const Position> positions) {
    channel.reserve(positions.size_bytes(), positions.size_bytes());
}

}  // namespace

PmeLink::PmeLink(Transport& transport, int peer, const Stream& stream)
    : peer_(peer), channel_(transport.connect(peer, kLinkTag, stream)), batch_(stream) {}

void PmeLink::attach(MeshAtoms atoms) {
    atoms_ = atoms;
    reserveFor(*channel_, atoms.positions);
}

/// Like the group at the other end, it leaves out empty messages.
void PmeLink::start() {
    if (!atoms_.positions.empty()) {
        channel_->startReceive(std::as_writable_bytes(atoms_.forces));
        channel_->startSendIn(batch_, std::as_bytes(atoms_.positions));
        batch_.queue(Cadence::Dialogue);
    }
}

void PmeLink::finishSendingPositions() {
    if (!atoms_.positions.empty()) {
        channel_->finishSend();
    }
}

void PmeLink::finishReceivingForces() {
    if (!atoms_.positions.empty()) {
        channel_->finishReceiveIn(batch_);
        batch_.queue(Cadence::Dialogue);
    }
}

PmeClients::PmeClients(Transport& transport, int first, int end, const Stream& stream)
    : first_(first), stream_(stream), positionMessages_(stream), forceMessages_(stream) {
    for (int client = first; client < end; ++client) {
        channels_.push_back(transport.connect(client, kLinkTag, stream));
    }
}

void PmeClients::attach(std::span<const int> slots) {
    constexpr int kAlignment = 4;  // So that forces are copied 16 bytes at a time.
    firstSlots_.assign(1, 0);
    for (const int count : slots) {
        firstSlots_.push_back(firstSlots_.back() + divideRoundingUp(count, kAlignment) * kAlignment);
    }
    const int total = firstSlots_.back();
    positions_.reserve(stream_, total);
    forces_.reserve(stream_, total);
    atoms_ = {positions_.span().first(total), forces_.span().first(total)};
    stream_.clear(positions_.data(), total);

    positionMessages_.clear();
    forceMessages_.clear();
    for (int client = 0; client < std::ssize(slots); ++client) {
        Channel* channel = channels_[client].get();
        const std::span positions = atoms_.positions.subspan(firstSlots_[client], slots[client]);
        const std::span forces = atoms_.forces.subspan(firstSlots_[client], slots[client]);
        reserveFor(*channel, positions);
        positionMessages_.add({channel, first_ + client, {}, std::as_writable_bytes(positions)});
        forceMessages_.add({channel, first_ + client, std::as_bytes(forces), {}});
    }
}

}  // namespace lockstep
