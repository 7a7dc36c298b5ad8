#include "decomposition/mesh_link.hpp"

namespace lockstep {
namespace {

constexpr int kLinkTag = 1;

}  // namespace

PmeLinkEnd::PmeLinkEnd(Transport& transport, int peer, const Stream& stream)
    : peer_(peer), channel_(transport.connect(peer, kLinkTag, stream)) {}

void PmeLinkEnd::attach(MeshAtoms atoms) {
    atoms_ = atoms;
    // Positions are the larger of the two messages.
    channel_->reserve(atoms.positions.size_bytes(), atoms.positions.size_bytes());
}

}  // namespace lockstep
