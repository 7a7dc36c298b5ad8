#pragma once

#include <memory>
#include <span>

#include "kernels/pme/slabs.hpp"
#include "kernels/pme/solve_work.hpp"

namespace lockstep {

enum class Direction { Forward, Backward };

/// The unnormalised Fourier transforms of one member's slab and columns, queued on one stream. How a line is
/// transformed depends on the mesh's size alone, so neither the number of members nor that of threads changes
/// a bit.
class MeshTransforms {
public:
    virtual ~MeshTransforms() = default;

    /// Rearranges the numbers of the modes along x, y and z into the order in which they are stored.
    virtual void arrange(std::span<int> /*x*/, std::span<int> /*y*/, std::span<int> /*z*/) const {}

    virtual void transformPlanes(const SlabCharges& charges, const SlabModes& modes) const = 0;
    /// In place.
    virtual void transformColumns(Complex* columns, Direction direction) const = 0;
    /// Does both directions and `solve` between them in one go, or returns false if it cannot.
    [[nodiscard]] virtual bool solveColumns(const SolveMode<CoulombTransform>& /*solve*/,
                                            const StepContext& /*context*/) const {
        return false;
    }
    /// Destroys `modes`.
    virtual void restorePlanes(const SlabModes& modes, float* values) const = 0;
};

std::unique_ptr<MeshTransforms> planTransformsOnCpu(const MeshSlabs& slabs, int member);
/// Null if an edge of the mesh is very long, or is no product of a few small factors.
std::unique_ptr<MeshTransforms> planTransformsOnGpu(const MeshSlabs& slabs, int member, const Stream& stream);
/// For any size, and several times slower.
std::unique_ptr<MeshTransforms> planGeneralTransforms(const MeshSlabs& slabs, int member,
                                                      const Stream& stream);

/// The weight of mode `z` of a real line, whose mirror image is not stored, in the way back to `points`
/// points.
LOCKSTEP_HD float mirrorWeight(int z, int points) {
    return z == 0 || 2 * z == points ? 1 : 2;
}

}  // namespace lockstep
