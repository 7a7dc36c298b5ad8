// Restraints and terms between molecules may span more than half a box height. In a triclinic box the
// wrapped difference of two such positions need not be the shortest.
#pragma once

#include <limits>

#include "kernels/core/box.hpp"

namespace lockstep {

class NearestImage {
public:
    explicit NearestImage(const Box& box)
        : vectors_(box.vectors.scaledToFloat(1)),
          surelyNearestSquared_(box.isRectangular() ? std::numeric_limits<float>::max()
                                                    : static_cast<float>(square(box.smallestHeight() / 2))) {}

    /// The shortest vector that differs from `wrapped`, a result of `Metric::between`, by box vectors.
    [[nodiscard]] LOCKSTEP_HD Float3 of(Float3 wrapped) const {
        Float3 nearest = wrapped;
        for (int cell = 0; cell < 27 && squaredLength(nearest) > surelyNearestSquared_; ++cell) {
            const Int3 shift{cell / 9 - 1, cell / 3 % 3 - 1, cell % 3 - 1};
            const Float3 image = wrapped + vectors_.rowTimes(shift.as<float>());
            nearest = squaredLength(image) < squaredLength(nearest) ? image : nearest;
        }
        return nearest;
    }

private:
    Triangle<float> vectors_;
    float surelyNearestSquared_;
};

}  // namespace lockstep
