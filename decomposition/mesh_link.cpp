#include "decomposition/mesh_link.hpp"

namespace lockstep {
namespace {

constexpr int kLinkTag = 1;

}  // namespace

ParticleEnd::ParticleEnd(Transport& transport, int meshRank, const Stream& stream, LinkBuffers buffers)
    : channel_(transport.connect(meshRank, kLinkTag, stream)), buffers_(buffers) {}

void ParticleEnd::startExchange() {
    channel_->startReceive(std::as_writable_bytes(buffers_.forces));
    channel_->startSend(std::as_bytes(buffers_.positions));
}

MeshEnd::MeshEnd(Transport& transport, int particleRank, const Stream& stream, LinkBuffers buffers)
    : channel_(transport.connect(particleRank, kLinkTag, stream)), buffers_(buffers) {}

void MeshEnd::receivePositions() {
    channel_->startReceive(std::as_writable_bytes(buffers_.positions));
    channel_->finishReceive();
}

void MeshEnd::sendForces() {
    channel_->startSend(std::as_bytes(buffers_.forces));
    channel_->finishSend();
}

}  // namespace lockstep
