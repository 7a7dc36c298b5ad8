#pragma once

#include <memory>
#include <span>
#include <vector>

#include "kernels/core/dispatch.hpp"
#include "kernels/core/geometry.hpp"
#include "kernels/core/sums.hpp"
#include "kernels/device/stream.hpp"
#include "kernels/pme/footprint.hpp"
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
    Footprint footprint;               ///< What the two arrays hold.
    Excursions* excursions = nullptr;  ///< Null unless ranks share the mesh.
    std::int32_t* charges = nullptr;   ///< Times `chargeScale`; all zero between steps.
    float* values = nullptr;           ///< The charges before the transforms, the potential after them.

    // The atoms of one source.
    int slots = 0;
    const Position* positions = nullptr;
    FixedForce* forces = nullptr;

    /// Whether the gaps before spreading and gathering matter: on a small mesh, or a part of a shared one.
    [[nodiscard]] bool startsEarly() const { return product(size) < 150'000 || excursions != nullptr; }

    /// The size of the arrays, at whose ends stencils wrap.
    [[nodiscard]] LOCKSTEP_HD Int3 extent() const { return footprint.points.size; }
    /// Where in the arrays the stencil of an atom begins.
    [[nodiscard]] LOCKSTEP_HD Int3 firstPoint(Position position) const {
        const Int3 first = firstMeshPoint(position, size);
        return excursions == nullptr ? first : footprint.placeOf(first, order, size);
    }
    /// Spreading calls it for each charge.
    LOCKSTEP_HD void noteExcursion(Position position) const {
        if (excursions != nullptr) {
            footprint.note(firstMeshPoint(position, size), order, size, *excursions);
        }
    }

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

    /// Sets the atoms to use from now on, and takes on the mesh's latest footprint. Only this and
    /// `setListedCharges` allocate.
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

// `mesh` must outlive the source.
std::unique_ptr<MeshSource> makeMeshSourceOnCpu(const MeshView& mesh);
std::unique_ptr<MeshSource> makeMeshSourceOnGpu(const MeshView& mesh, const Stream& stream);

template <class Body>
void withSplineOrder(int order, const Body& body) {
    dispatch<4, 5, 6>(order, [&](auto constant) { body.template operator()<decltype(constant)::value>(); });
}

}  // namespace lockstep
