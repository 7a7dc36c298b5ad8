// How one charge meets the mesh in smooth particle-mesh Ewald (Essmann et al. 1995).
#pragma once

#include <array>

#include "kernels/core/box.hpp"

namespace lockstep {

/// A cardinal B-spline at `Order` successive mesh points, and its derivative with respect to the atom's
/// position.
template <int Order, class Real = float>
struct Spline {
    std::array<Real, Order> weights{1};
    std::array<Real, Order> slopes{};

    /// `fraction` is how far the atom is past the first point, from 0 to 1.
    LOCKSTEP_HD explicit Spline(Real fraction) {
        LOCKSTEP_UNROLL
        for (int order = 2; order <= Order; ++order) {
            LOCKSTEP_UNROLL
            for (int point = Order - 1; point >= 0; --point) {
                if (point < order) {
                    const Real below = point > 0 ? weights[point - 1] : 0;
                    slopes[point] = below - weights[point];
                    weights[point] = std::fma(fraction + static_cast<Real>(order - 1 - point), below,
                                              (static_cast<Real>(point + 1) - fraction) * weights[point]) *
                                     (1 / static_cast<Real>(order - 1));
                }
            }
        }
    }
};

LOCKSTEP_HD Int3 firstMeshPoint(Position position, Int3 size) {
    return {sliceOf(position.x, size.x), sliceOf(position.y, size.y), sliceOf(position.z, size.z)};
}

/// The index of the mesh point at `point`, whose coordinates may be up to one period too high.
LOCKSTEP_HD int meshIndex(Int3 point, Int3 size) {
    const auto wrap = [](int index, int period) { return index < period ? index : index - period; };
    return (wrap(point.x, size.x) * size.y + wrap(point.y, size.y)) * size.z + wrap(point.z, size.z);
}

/// The `Order`^3 points from `firstMeshPoint` on. Callers map an offset from that point to their own storage.
template <int Order>
class Stencil {
public:
    LOCKSTEP_HD Stencil(Position position, Int3 size)
        : x_(fractionOf(position.x, size.x)),
          y_(fractionOf(position.y, size.y)),
          z_(fractionOf(position.z, size.z)) {}

    /// Calls `deposit(offset, integer share of charge)` for each point.
    template <class Deposit>
    LOCKSTEP_HD void spread(float charge, const Deposit& deposit) const {
        LOCKSTEP_UNROLL
        for (int x = 0; x < Order; ++x) {
            LOCKSTEP_UNROLL
            for (int y = 0; y < Order; ++y) {
                const float line = charge * x_.weights[x] * y_.weights[y];
                LOCKSTEP_UNROLL
                for (int z = 0; z < Order; ++z) {
                    deposit(Int3{x, y, z}, roundToInt32(line * z_.weights[z]));
                }
            }
        }
    }

    /// The gradient, per mesh spacing, of the interpolated `potentialAt(offset)`.
    template <class PotentialAt>
    [[nodiscard]] LOCKSTEP_HD Float3 gradient(const PotentialAt& potentialAt) const {
        Float3 total;
        LOCKSTEP_UNROLL
        for (int x = 0; x < Order; ++x) {
            Float3 plane;
            LOCKSTEP_UNROLL
            for (int y = 0; y < Order; ++y) {
                float value = 0;
                float slope = 0;
                LOCKSTEP_UNROLL
                for (int z = 0; z < Order; ++z) {
                    const float potential = potentialAt(Int3{x, y, z});
                    value = std::fma(potential, z_.weights[z], value);
                    slope = std::fma(potential, z_.slopes[z], slope);
                }
                plane = {std::fma(value, y_.weights[y], plane.x), std::fma(value, y_.slopes[y], plane.y),
                         std::fma(slope, y_.weights[y], plane.z)};
            }
            total = {std::fma(plane.x, x_.slopes[x], total.x), std::fma(plane.y, x_.weights[x], total.y),
                     std::fma(plane.z, x_.weights[x], total.z)};
        }
        return total;
    }

    /// For the CPU, which works on a whole line along z at a time.
    [[nodiscard]] std::array<Spline<Order>, 3> splines() const { return {x_, y_, z_}; }

private:
    LOCKSTEP_HD static float fractionOf(std::uint32_t coordinate, int points) {
        return static_cast<float>(coordinate * static_cast<std::uint32_t>(points)) * 0x1p-32F;
    }

    Spline<Order> x_, y_, z_;
};

}  // namespace lockstep
