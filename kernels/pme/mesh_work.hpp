#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/core/dispatch.hpp"
#include "kernels/core/geometry.hpp"
#include "kernels/core/sums.hpp"
#include "kernels/device/stream.hpp"
#include "kernels/pme/stencil.hpp"

namespace lockstep {

/// Positions with their charges, and room for a force on each.
struct MeshAtoms {
    std::span<Position> positions;
    std::span<FixedForce> forces;
};

/// What an atom spreads on one grid, besides the charge that its position carries.
struct ListedCharge {
    int grid = 0;  ///< An index into `gridsOf`.
    int slot = 0;
    float value = 0;
};

struct MeshView {
    Int3 size;
    int order = 4;
    const Geometry* geometry = nullptr;
    float chargeScale = 1;
    float forceScale = 1;
    std::int32_t* charges = nullptr;  ///< Times `chargeScale`; all zero between steps.
    float* values = nullptr;          ///< The charges before the transforms, the potential after them.

    // The atoms of one source.
    int slots = 0;
    const Position* positions = nullptr;
    FixedForce* forces = nullptr;

    /// Whether its kernels are so short that the gaps between them matter.
    [[nodiscard]] bool isSmall() const { return product(size) < 150'000; }

    void setAtoms(MeshAtoms atoms) {
        slots = static_cast<int>(atoms.positions.size());
        positions = atoms.positions.data();
        forces = atoms.forces.data();
    }

    LOCKSTEP_HD void storeForce(int slot, float charge, Float3 gradient) const {
        const Float3 points = size.as<float>();
        const Float3 scaled = geometry->reciprocal.timesColumn(
                                  {gradient.x * points.x, gradient.y * points.y, gradient.z * points.z}) *
                              (-charge * forceScale);
        forces[slot] = sumOfMagnitudes(scaled) < kForceLimit ? roundForce(scaled) : overflowedForce();
    }
};

/// Moves some atoms' charges onto the mesh and their forces off it. The two sides traverse the atoms
/// differently.
class MeshSource {
public:
    virtual ~MeshSource() = default;

    /// Sets the atoms to use from now on. Only this and `setListedCharges` allocate.
    virtual void setAtoms(MeshAtoms atoms) = 0;
    /// Sets the listed charges, in the order of their grids. A source for an input that has none ignores
    /// this.
    virtual void setListedCharges(const std::vector<ListedCharge>& /*charges*/) {}
    /// Prepares for the atoms' new order. Call it between `setAtoms` and `spread`, once the positions have
    /// arrived.
    virtual void regroup() = 0;
    virtual void spread() = 0;
    /// Overwrites the forces.
    virtual void gather() = 0;
};

std::unique_ptr<MeshSource> makeMeshSourceOnCpu(const MeshView& mesh);
std::unique_ptr<MeshSource> makeMeshSourceOnGpu(const MeshView& mesh, const Stream& stream);

template <class Body>
void withSplineOrder(int order, const Body& body) {
    dispatch<4, 5, 6>(order, [&](auto constant) { body.template operator()<decltype(constant)::value>(); });
}

}  // namespace lockstep
