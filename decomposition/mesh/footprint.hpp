// A PME rank spreads the atoms of its PP ranks wherever they are. Its *footprint* is the part of the mesh
// that they can touch until the next search.
#pragma once

#include <span>

#include "decomposition/mesh/blocks.hpp"
#include "kernels/device/buffer.hpp"
#include "kernels/model/system.hpp"
#include "kernels/pme/stencil.hpp"

namespace lockstep {

/// For each plane along x, then y, then z: whether the stencil of some atom begins there.
using OccupiedPlanes = std::vector<int>;

/// Marks the planes in which stencils begin. One item a position.
struct MarkPlanes {
    const Position* positions;
    Int3 size;
    int* occupied;

    LOCKSTEP_HD void operator()(int slot) const {
        const Int3 point = firstMeshPoint(positions[slot], size);
        mark(point.x);
        mark(size.x + point.y);
        mark(size.x + size.y + point.z);
    }

    LOCKSTEP_HD void mark(int plane) const { swapAtomically(occupied[plane], 1); }
};

class PlaneFinder {
public:
    PlaneFinder(const Stream& stream, Int3 size)
        : stream_(stream), size_(size), occupied_(stream, size.x + size.y + size.z) {}

    /// The planes that `positions` occupy. Waits for the stream.
    [[nodiscard]] OccupiedPlanes find(std::span<const Position> positions) const;

private:
    const Stream& stream_;
    Int3 size_;
    Buffer<int> occupied_;
};

/// How far an atom may move between two searches, in nm. A run in which one goes further ends with an error.
double longestDrift(const System& system, int searchInterval);

/// The mesh points that atoms can touch if they start in the planes of any of `sources` and move at most
/// `drift`.
PointSet footprintOf(std::span<const OccupiedPlanes> sources, const Interactions& interactions,
                     const Box& box, double drift);

}  // namespace lockstep
