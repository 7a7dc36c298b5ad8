#pragma once

#include "kernels/pairlist/rows.hpp"
#include "kernels/simd/pack.hpp"

namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE {

/// A `Position` in each lane.
struct PositionPack {
    WordPack x, y, z;
    FloatPack charge;

    LOCKSTEP_HD static PositionPack gather(const auto& addressOf) {
        const auto words = gatherFourWords(addressOf);
        return {words[0].bits(), words[1].bits(), words[2].bits(), words[3]};
    }

    /// `Metric::between`, lane by lane. `GeneralFrame` never asks for the rectangular short cut.
    template <bool Rectangular>
    LOCKSTEP_HD friend Vec3<FloatPack> between(const Metric& metric, const PositionPack& from,
                                               const auto& to) {
        const Triangle<float>& scale = metric.nmPerTick;
        const Vec3 ticks{FloatPack::ofSigned(to.x - from.x), FloatPack::ofSigned(to.y - from.y),
                         FloatPack::ofSigned(to.z - from.z)};
        return {fma(ticks.z, scale.zx, fma(ticks.y, scale.yx, ticks.x * scale.xx)),
                fma(ticks.z, scale.zy, ticks.y * scale.yy), ticks.z * scale.zz};
    }
};

/// A group in each lane, indexed by member.
template <int Size>
struct GroupPack {
    const Position* positions;
    WordPack places;

    LOCKSTEP_HD PositionPack operator[](int member) const {
        return PositionPack::gather(
            [&](int lane) { return positions + std::size_t{places.lanes[lane]} * Size + member; });
    }
};

}  // namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE
