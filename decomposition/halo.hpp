#pragma once

#include "decomposition/exchange.hpp"
#include "decomposition/halo_shape.hpp"
#include "kernels/atoms/atom_data.hpp"
#include "kernels/atoms/spatial_sort.hpp"

namespace lockstep {

/// The halo exchange. Each step, positions go out to the neighbours' halos and the forces on them come back.
class Halo {
public:
    /// `stream` is on the side of the state, and is that of `exchange`.
    Halo(const Communicator& ranks, Exchange& exchange, AtomData& atoms, const Stream& stream,
         const CellGrid& grid);

    /// Chooses the copies that hold until the next repartition, and leaves the halo filled and sorted. The
    /// home groups must be in their final order. Collective.
    void plan(const HaloShape& shape, std::span<const Domain> partition);

    /// Starts the exchange of positions. The stream must have waited for the home positions.
    void startPositions();
    void finishPositions();

    /// Starts the return of the halo's forces. All boundary forces must precede it in the stream.
    void startForces();
    void finishForces();

    /// The routes of positions. Forces take them in reverse.
    [[nodiscard]] const Routes& routes() const { return outward_; }

private:
    Exchange& exchange_;
    AtomData& atoms_;
    const Stream& stream_;
    const AtomView& view_;
    Router router_;
    SpatialSort sort_;
    Routes outward_, homeward_;
    Buffer<Domain> neighbours_;
    Buffer<SlotRecord> recordsOut_, recordsIn_;
    Buffer<Position> positionsOut_, positionsIn_;
    Buffer<FixedForce> forcesOut_, forcesIn_;
    Buffer<int> firstCopy_, nextCopy_;
};

}  // namespace lockstep
