#pragma once

#include "kernels/core/box.hpp"
#include "kernels/core/nearest_image.hpp"

namespace lockstep {

/// All that kernels know of the box. They read it from the memory of their own side, and never from their
/// arguments, so that a barostat can move the box in the middle of a graph. Host and device make the same
/// bits of one box, since they round its arithmetic and square roots alike.
struct alignas(16) Geometry {
    Metric metric;
    Triangle<float> reciprocal;  ///< The inverse of the box, in 1/nm.
    float inverseVolume = 0;
    NearestImage nearestImage;

    Geometry() = default;
    LOCKSTEP_HD_RARE explicit Geometry(const Box& box)
        : metric(box),
          reciprocal(box.vectors.inverse().scaledToFloat(1)),
          inverseVolume(static_cast<float>(1 / box.volume())),
          nearestImage(box) {}
};

}  // namespace lockstep
