#include "decomposition/halo.hpp"

#include "decomposition/halo_work.hpp"
#include "kernels/device/launch.hpp"

namespace lockstep {

Halo::Halo(const Communicator& ranks, Exchange& exchange, AtomData& atoms, const Stream& stream,
           const CellGrid& grid)
    : exchange_(exchange),
      atoms_(atoms),
      stream_(stream),
      view_(atoms.view(stream.side())),
      router_(ranks, stream),
      sort_(stream, view_, grid) {}

void Halo::plan(const HaloShape& shape, std::span<const Domain> partition) {
    const int homeGroups = view_.layout.homeGroups;
    const std::vector<Domain> neighbours = shape.neighboursOf(view_.domain, partition);
    neighbours_.reserve(stream_, neighbours.size());
    stream_.copy(neighbours_.data(), neighbours.data(), neighbours.size());
    const int candidates = homeGroups * static_cast<int>(neighbours.size());
    launch(stream_, candidates, SelectCopies{view_, shape, neighbours_.data(), router_.keysFor(candidates)});
    outward_ = router_.route();
    homeward_ = outward_.reversed();

    atoms_.setLayout(view_.layout.withHalo(outward_.received, outward_.receivedSolvent));
    const int copySlots = outward_.sent * view_.layout.groupSize;
    const int haloSlots = view_.layout.haloSlots();
    recordsOut_.reserve(stream_, copySlots);
    positionsOut_.reserve(stream_, copySlots);
    forcesIn_.reserve(stream_, copySlots);
    recordsIn_.reserve(stream_, haloSlots);
    positionsIn_.reserve(stream_, haloSlots);
    forcesOut_.reserve(stream_, haloSlots);
    firstCopy_.reserve(stream_, homeGroups);
    nextCopy_.reserve(stream_, outward_.sent);
    launch(stream_, homeGroups, ClearChains{firstCopy_.data()});
    launch(stream_, outward_.sent,
           ChainCopies{router_.order(), homeGroups, firstCopy_.data(), nextCopy_.data()});
    atoms_.setReturnedForces({firstCopy_.data(), nextCopy_.data(), forcesIn_.data()});

    launch(stream_, copySlots, PackGroups{view_, 0, router_.order(), homeGroups, recordsOut_.data()});
    exchange_.prepare(outward_, sizeof(SlotRecord));
    exchange_.start(outward_, recordsOut_.data(), recordsIn_.data());
    exchange_.finish();
    launch(stream_, haloSlots, UnpackGroups{view_, homeGroups, recordsIn_.data()});
    sort_.sortHalo();
}

void Halo::startPositions() {
    launch(stream_, outward_.sent * view_.layout.groupSize,
           PackPositions{view_, router_.order(), positionsOut_.data()});
    exchange_.start(outward_, positionsOut_.data(), positionsIn_.data(), Cadence::Dialogue);
}

void Halo::finishPositions() {
    exchange_.finish();
    launch(stream_, view_.layout.haloSlots(), UnpackPositions{view_, sort_.order(), positionsIn_.data()});
}

void Halo::startForces() {
    launch(stream_, view_.layout.haloSlots(), PackForces{view_, sort_.order(), forcesOut_.data()});
    exchange_.start(homeward_, forcesOut_.data(), forcesIn_.data(), Cadence::Dialogue);
}

void Halo::finishForces() {
    exchange_.finish();
}

}  // namespace lockstep
