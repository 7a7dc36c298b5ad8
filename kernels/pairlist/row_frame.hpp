// Measures from the group that owns a row to a vector of its partners.
#pragma once

#include "kernels/atoms/atom_view.hpp"
#include "kernels/core/dispatch.hpp"
#include "kernels/pairlist/rows.hpp"
#include "kernels/simd/position_pack.hpp"

namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE {

/// Where the groups of a pack of entries start in an array of 16 bytes a slot. The unit is the largest by
/// which a load can scale an index.
template <int Size>
class GroupOffsets {
public:
    LOCKSTEP_HD void set(const std::uint32_t* entries) {
        const native::Words offsets = (WordPack::load(entries) & placeMask(Size)).lanes * (Size * 16 / kUnit);
        std::memcpy(offsets_, &offsets, sizeof offsets);
        // Loading them one by one costs less than picking them out of the register, as the compiler would.
        asm("" : "+m"(offsets_));
    }

    template <class Slot>
    [[nodiscard]] LOCKSTEP_HD Slot* groupIn(Slot* slots, int lane) const {
        static_assert(sizeof(Slot) == 16);
        using Byte = std::conditional_t<std::is_const_v<Slot>, const char, char>;
        return reinterpret_cast<Slot*>(reinterpret_cast<Byte*>(slots) + std::size_t{offsets_[lane]} * kUnit);
    }

private:
    static constexpr int kUnit = 8;

    alignas(native::Words) std::uint32_t offsets_[kPackWidth];
};

/// The positions of those groups, by member.
template <int Size>
LOCKSTEP_HD std::array<PositionPack, Size> gatherGroups(const Position* positions,
                                                        const GroupOffsets<Size>& offsets) {
    // This order needs only four addresses at a time.
    native::Floats rows[Size][4];
    LOCKSTEP_UNROLL
    for (int row = 0; row < 4; ++row) {
        LOCKSTEP_UNROLL
        for (int member = 0; member < Size; ++member) {
            rows[member][row] = native::joinQuads([&](int lane) {
                return loadQuad<FloatQuad>(offsets.groupIn(positions, lane + row) + member);
            });
        }
    }
    const auto ofMember = [&](int member) {
        return PositionPack::of(
            transposeQuads({rows[member][0], rows[member][1], rows[member][2], rows[member][3]}));
    };
    return [&]<std::size_t... Members>(std::index_sequence<Members...>) {
        return std::array{ofMember(Members)...};
    }(std::make_index_sequence<Size>());
}

/// The atoms of a row's own group. Unless `PerPair`, they all meet the same image of a partner atom.
template <int GroupSize, bool PerPair>
class RowFrame {
public:
    static constexpr int kSize = GroupSize;
    static constexpr bool kPerPair = PerPair;

    LOCKSTEP_HD RowFrame(const AtomView& atoms, int place) : geometry_(*atoms.geometry) {
        LOCKSTEP_UNROLL
        for (int member = 0; member < kSize; ++member) {
            positions_[member] = atoms.positions[place * kSize + member];
            offsets_[member] = geometry_.metric.between(positions_[0], positions_[member]);
        }
    }

    [[nodiscard]] LOCKSTEP_HD float charge(int member) const { return positions_[member].charge; }

    /// The vectors from `partner` to each atom of the group.
    [[nodiscard]] LOCKSTEP_HD std::array<Vec3<FloatPack>, kSize> separationsFrom(
        const PositionPack& partner) const {
        std::array<Vec3<FloatPack>, kSize> separations{};
        LOCKSTEP_UNROLL
        for (int member = 0; member < kSize; ++member) {
            if constexpr (PerPair) {
                separations[member] =
                    geometry_.nearestImage.of(between(geometry_.metric, partner, positions_[member]));
            } else {
                separations[member] = member == 0
                                          ? between(geometry_.metric, partner, positions_[0])
                                          : separations[0] + offsets_[member].template as<FloatPack>();
            }
        }
        return separations;
    }

    /// Whether any atom of `partner` is within the radius of one of the group. This alone decides what a list
    /// holds.
    [[nodiscard]] LOCKSTEP_HD PackMask isNear(const std::array<PositionPack, kSize>& partner,
                                              float radiusSquared) const {
        FloatPack closest = radiusSquared;
        LOCKSTEP_UNROLL
        for (int other = 0; other < kSize; ++other) {
            const auto separations = separationsFrom(partner[other]);
            LOCKSTEP_UNROLL
            for (int member = 0; member < kSize; ++member) {
                closest = lesser(squaredLength(separations[member]), closest);
            }
        }
        return closest < radiusSquared;
    }

private:
    const Geometry& geometry_;
    std::array<Position, kSize> positions_;
    std::array<Float3, kSize> offsets_;
};

/// Calls `body.operator()<Frame>()` with the `RowFrame` for this group size and `PbcMode`.
template <class Body>
void withRowFrame(int groupSize, PbcMode pbcMode, const Body& body) {
    dispatch<1, 3, 4>(groupSize, [&](auto size) {
        dispatch<false, true>(pbcMode == PbcMode::PerPair, [&](auto perPair) {
            body.template operator()<RowFrame<decltype(size)::value, perPair.value>>();
        });
    });
}

}  // namespace lockstep::inline LOCKSTEP_PACK_NAMESPACE
