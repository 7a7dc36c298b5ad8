#pragma once

#include "kernels/core/box.hpp"
#include "kernels/simd/pack.hpp"

namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE {

/// `Triangle::rowTimes`, lane by lane.
LOCKSTEP_HD Vec3<FloatPack> rowTimes(const Triangle<float>& matrix, const Vec3<FloatPack>& v) {
    return {fma(v.z, matrix.zx, fma(v.y, matrix.yx, v.x * matrix.xx)), fma(v.z, matrix.zy, v.y * matrix.yy),
            v.z * matrix.zz};
}

/// A `Position` in each lane.
struct PositionPack {
    WordPack x, y, z;
    FloatPack charge;

    LOCKSTEP_HD static PositionPack of(const std::array<FloatPack, 4>& words) {
        return {words[0].bits(), words[1].bits(), words[2].bits(), words[3]};
    }
    LOCKSTEP_HD static PositionPack gather(const auto& addressOf) { return of(gatherFourWords(addressOf)); }

    // These do what the functions of `Metric` do, lane by lane.
    LOCKSTEP_HD friend Vec3<FloatPack> between(const Metric& metric, const PositionPack& from,
                                               const auto& to) {
        return rowTimes(metric.nmPerTick,
                        {FloatPack::ofSigned(to.x - from.x), FloatPack::ofSigned(to.y - from.y),
                         FloatPack::ofSigned(to.z - from.z)});
    }
    LOCKSTEP_HD friend PositionPack moved(const Metric& metric, const PositionPack& from,
                                          const Vec3<FloatPack>& step) {
        const Vec3<FloatPack> ticks = rowTimes(metric.ticksPerNm, step);
        return {addWrapping(from.x, roundToInt32(ticks.x)), addWrapping(from.y, roundToInt32(ticks.y)),
                addWrapping(from.z, roundToInt32(ticks.z)), from.charge};
    }
};

LOCKSTEP_HD PackMask canMoveBy(const Metric& metric, const Vec3<FloatPack>& step) {
    return sumOfMagnitudes(rowTimes(metric.ticksPerNm, step)) < 0x1p30F;
}

}  // namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE
