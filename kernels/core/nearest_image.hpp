// In a triclinic box, the wrapped difference of two positions is surely the shortest only up to half the
// box's height. Beyond that, a neighbouring image may be nearer.
#pragma once

#include <array>
#include <cmath>

#include "kernels/core/box.hpp"

namespace lockstep {

class NearestImage {
public:
    /// Leaves every vector as it is.
    NearestImage() = default;

    /// Finds the nearest image wherever that is within `range` nm. It tries only neighbouring boxes, which
    /// is enough up to 1.5 times the height, and so for any cut-off that the box allows.
    LOCKSTEP_HD_RARE explicit NearestImage(const Box& box, double range = HUGE_VAL) {
        if (box.isRectangular()) {
            return;
        }
        const Double3 heights = box.heights();
        surelyNearestSquared_ = static_cast<float>(square(box.smallestHeight() / 2));
        LOCKSTEP_NO_UNROLL
        for (int index = 0; index < kNeighbourPairs; ++index) {
            const Int3 cell = neighbourCell(index);
            const Double3 shift = box.vectors.rowTimes(cell.as<double>());
            // Keep a shift only if it can shorten some wrapped vector, and runs along axes that `range` can
            // wrap.
            bool mayWrap = true;
            double cornerAlong = 0;
            for (int axis = 0; axis < 3; ++axis) {
                mayWrap = mayWrap && (cell[axis] == 0 || 2 * range > heights[axis]);
                cornerAlong += std::abs(dot(box.rows()[axis], shift)) / 2;
            }
            const double middle = squaredLength(shift) / 2;
            if (mayWrap && cornerAlong > middle * (1 + 1e-9)) {
                shifts_[count_++] = {shift.as<float>(), static_cast<float>(middle)};
            }
        }
    }

    /// How many shifts it tries.
    [[nodiscard]] int count() const { return count_; }

    /// The shortest vector that differs by box vectors from `wrapped`, a result of `Metric::between`.
    /// Negating `wrapped` negates the result exactly. `Real` is a float or a pack of them.
    template <class Real>
    [[nodiscard]] LOCKSTEP_HD Vec3<Real> of(Vec3<Real> wrapped) const {
        if constexpr (std::is_same_v<Real, float>) {
            if (squaredLength(wrapped) < surelyNearestSquared_) {
                return wrapped;
            }
        }
        Vec3<Real> nearest = wrapped;
        Real bestGain = 0.0F;
        LOCKSTEP_NO_UNROLL
        for (int index = 0; index < count_; ++index) {
            const Float3 shift = shifts_[index].vector;
            const Real along = dot(wrapped, shift.as<Real>());
            const Real gain = fabs(along) - Real(shifts_[index].middle);
            const Vec3<Real> image =
                multiplyAdd(shift.as<Real>(), select(along > Real(0.0F), Real(-1.0F), Real(1.0F)), wrapped);
            const auto isNearer = gain > bestGain;
            nearest = {select(isNearer, image.x, nearest.x), select(isNearer, image.y, nearest.y),
                       select(isNearer, image.z, nearest.z)};
            bestGain = select(isNearer, gain, bestGain);
        }
        return nearest;
    }

private:
    /// Stands for itself and its opposite.
    struct Shift {
        Float3 vector;
        float middle = 0;  ///< Half its squared length. A vector whose projection exceeds that gets shorter.
    };

    std::array<Shift, kNeighbourPairs> shifts_{};
    int count_ = 0;
    float surelyNearestSquared_ = 0;
};

}  // namespace lockstep
