// Finds the `Footprint` of a rank's atoms: its core, and the margin that their motion calls for.
#pragma once

#include <span>

#include "kernels/device/buffer.hpp"
#include "kernels/model/system.hpp"
#include "kernels/pme/footprint.hpp"
#include "kernels/pme/stencil.hpp"

namespace lockstep {

/// Marks the planes in which stencils begin. One item a position.
struct MarkPlanes {
    const Position* positions;
    Int3 size;
    std::uint64_t* occupied;  ///< For each plane along x, then y, then z.

    LOCKSTEP_HD void operator()(int slot) const {
        const Int3 point = firstMeshPoint(positions[slot], size);
        raiseAtomically(occupied[point.x], 1);
        raiseAtomically(occupied[size.x + point.y], 1);
        raiseAtomically(occupied[size.x + size.y + point.z], 1);
    }
};

class CoreFinder {
public:
    CoreFinder(const Stream& stream, Int3 size)
        : stream_(stream), size_(size), occupied_(stream, size.x + size.y + size.z) {}

    /// The smallest block in which the stencils of all `positions` begin. Waits for the stream.
    [[nodiscard]] MeshBlock find(std::span<const Position> positions) const;

private:
    const Stream& stream_;
    Int3 size_;
    Buffer<std::uint64_t> occupied_;
};

/// The smallest block that holds all `cores` in a mesh of `size`.
MeshBlock coverOf(std::span<const MeshBlock> cores, Int3 size);

/// The margin, in planes, before any motion has been seen.
int firstMargin(const System& system, int searchInterval);
/// The margin that follows one of `last` planes, once atoms have gone up to `furthest` planes beyond a core.
int nextMargin(int last, int furthest);

}  // namespace lockstep
